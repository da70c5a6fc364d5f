# One image for every service and the client, and with `--target entry` a Bot Bowl entry. Build from the repository's root.
FROM python:3.11-slim-bookworm AS installed

SHELL ["/bin/bash", "-o", "pipefail", "-c"]
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
WORKDIR /tmp/source

# Dependencies come first, so that a change to the source keeps this layer. PyPI's torch would bring CUDA with it.
RUN --mount=type=bind,source=pyproject.toml,target=pyproject.toml \
    --mount=type=bind,source=constraints.txt,target=constraints.txt \
    grep '^torch==' constraints.txt \
    | pip install --no-cache-dir --no-deps --index-url https://download.pytorch.org/whl/cpu --requirement /dev/stdin \
    && python -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
    < pyproject.toml \
    | pip install --no-cache-dir --constraint constraints.txt --requirement /dev/stdin

RUN --mount=type=bind,target=.,rw \
    pip install --no-cache-dir --no-deps --no-compile . \
    && package=$(python -P -c 'import scrimmage; print(scrimmage.__path__[0])') \
    && python -m compileall -q "$package" \
    && useradd --create-home --uid 10001 --user-group scrimmage

USER 10001
WORKDIR /home/scrimmage

# Empty, unless `--build-context run=FOLDER` replaces it.
FROM scratch AS run

FROM installed AS entry

# Code that is compiled for no particular processor serves on the organiser's too, where there is no time to compile.
ENV NUMBA_CPU_NAME=generic
RUN scrimmage compile
COPY --from=run --chown=10001 / run/
ARG PLAYER=champion
ENV PLAYER=$PLAYER
EXPOSE 5100
CMD ["sh", "-c", "exec scrimmage entry \"$PLAYER\" --bind 0.0.0.0"]

FROM installed

# A new volume on runs/ takes its owner from this folder.
RUN mkdir runs && scrimmage compile

CMD ["scrimmage", "--help"]

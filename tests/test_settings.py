import operator
import os
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.bloodbowl.campaign import BloodBowlCampaign
from scrimmage.client.runs import campaigns
from scrimmage.errors import InputError
from scrimmage.settings.deployment import Address, Deployment, Service, load_deployment
from scrimmage.settings.validation import keys


@pytest.mark.parametrize("name", campaigns.BUILT_IN)
def test_a_printed_campaign_reads_back_the_same(name, tmp_path):
    file = tmp_path / "ma campagne d'été.toml"
    text = campaigns.to_toml(campaigns.load(name))
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert campaigns.load(str(file)) == campaigns.load(name)
    assert "# Stop after this much wall time" in text


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_any_opponent_survives_as_text(opponent):
    assert tomllib.loads(campaigns.to_toml(BloodBowlCampaign(opponent=opponent)))["opponent"] == opponent


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (
            b'game = "rps"\n[learner]\nlearnig_rate = 1',
            "'learner.learnig_rate'; the nearest valid one is 'learner.learning_rate'",
        ),
        (b'game = "bloodbowl"\nhidden = 3', "nearest valid one is 'learner.hidden'"),
        (b'game = "bloodbowl"\nSize = 3', "nearest valid one is 'size'"),
        (b'game = "bloodbowl"\nsize = 4', "size cannot be 4: the sizes are 1, 3, 5, 7 and 11"),
        (b'game = "bloodbowl"\nsize = true', "size cannot be True"),
        (b'game = "bloodbowl"\nsteps = "many"', "steps cannot be 'many'"),
        (b'game = "bloodbowl"\nengine = "natve"', "'native' or 'botbowl'"),
        (b'game = "bloodbowl"\nlearner = 3', "learner cannot be 3: it should be a table"),
        (b'game = "bloodbowl"\n[learner]\ngamma = nan', "learner.gamma cannot be nan"),
        (b'game = "bloodbowl"\ntrials = 512\ngames_per_trial = 2048', "the limit is 262144"),
        (b'game = "chess"', "game cannot be 'chess'"),
        (b"size = 3", "game is missing"),
        (b"game = ", "not valid TOML"),
        ('game = "rps"'.encode("utf-16"), "not UTF-8"),
        pytest.param(b"#" * 2_000_000, "over the limit of 1 MB", id="huge"),
    ],
)
def test_a_bad_campaign_file_is_named_with_its_fault(content, complaint, tmp_path):
    (file := tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(InputError, match=r"mine\.toml") as error:
        campaigns.load(str(file))
    assert complaint in str(error.value)


def test_set_takes_toml_values_and_bare_words():
    changes = ["engine=BotBowl", " rewards.win = 2 ", "steps=2e6", "raw_mask=True", "opponent=2024"]
    campaign = campaigns.load("botbowl-3", changes, 7)
    assert (campaign.engine, campaign.rewards.win, campaign.steps) == ("botbowl", 2, 2_000_000)
    assert (campaign.raw_mask, campaign.opponent, campaign.seed, campaign.size) == (True, "2024", 7, 3)


@given(st.sampled_from(keys(BloodBowlCampaign)) | st.text(), st.text() | st.floats().map(str) | st.integers().map(str))
def test_any_set_is_accepted_or_explained(key, value):
    try:
        assert campaigns.load("botbowl-1", [f"{key}={value}"], None).game == "bloodbowl"
    except InputError as error:
        message = str(error)
    else:
        message = "--set"
    assert message.startswith("--set")


def test_steps_or_minutes_replace_the_whole_stopping_rule():
    campaign = campaigns.with_stopping_rule(campaigns.load("rps-tutorial"), None, 2.0)
    assert (campaign.steps, campaign.minutes, campaign.games) == (0, 2, 0)


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    for key in [key for key in os.environ if key.lower() in {*Deployment.model_fields, "scrimmage_env_file"}]:
        monkeypatch.delenv(key)
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


def test_variables_win_over_the_file_and_the_file_over_the_defaults(env_file, monkeypatch):
    lines = [
        "\ufeffENVIRONMENT_PORT = 7001 ",
        "export a2c_agent_port='7005'",
        "DQN_AGENT_PORT=oops",
        "API_KEY=x",
        "RANDOM_SEED=1",
        "DATABASE_HOST=db",
        "ENVIRONMENT=dev",
    ]
    env_file.write_bytes("\r\n".join([*lines, "ENVIRONMENT_HOST=one, two:8000,[::1]"]).encode())
    monkeypatch.setenv("DQN_AGENT_PORT", "6003")
    deployment = load_deployment()
    assert [deployment.port(service) for service in Service] == [9000, 7001, 9002, 6003, 9004, 7005]
    assert deployment.metrics_port(Service.DQN_AGENT, 6003) == 6103
    assert deployment.addresses(Service.ENVIRONMENT) == [
        Address("one", 7001),
        Address("two", 8000),
        Address("::1", 7001),
    ]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("ENVIROMENT_PORT=1", ".env: unknown key ENVIROMENT_PORT; the nearest valid one is ENVIRONMENT_PORT"),
        ("SCRIMMAGE_TRUSTED=1", "nearest valid one is SCRIMMAGE_TRUSTED_NETWORK"),
        ("ORCHESTRATOR_PORT=70000", ".env: ORCHESTRATOR_PORT cannot be '70000'"),
        ("ORCHESTRATOR_HOST=http://x", "not an address"),
        ("ORCHESTRATOR_PORT 9000", ".env, line 1"),
        ("# a comment\n\n  \r\n\nORCHESTRATOR_PORT 9000\n\n", ".env, line 5:"),
        ("DQN_HOST=x", "unknown key DQN_HOST; the nearest valid one is DQN_AGENT_HOST"),
        ("A2C_HOST=x", "nearest valid one is A2C_AGENT_HOST"),
        ("A2C_PORT=1", "nearest valid one is A2C_AGENT_PORT"),
        ("RANDOM_METRICS_PORT=1", "nearest valid one is RANDOM_AGENT_METRICS_PORT"),
        ("SCRIMMAGE_TLS_CA=.env", "needs all of"),
    ],
)
def test_a_bad_env_file_is_named_with_its_fault(line, complaint, env_file):
    env_file.write_text(line)
    with pytest.raises(InputError) as error:
        load_deployment()
    assert complaint in str(error.value)


def test_a_named_env_file_must_exist(env_file, monkeypatch):
    monkeypatch.setenv("SCRIMMAGE_ENV_FILE", "other.env")
    with pytest.raises(InputError, match=r"SCRIMMAGE_ENV_FILE names other\.env, which is not a file"):
        load_deployment()
    env_file.with_name("other.env").write_text("ORCHESTRATOR_PORT=7000")
    assert load_deployment().orchestrator_port == 7000


@pytest.mark.parametrize(
    ("change", "value"),
    [
        ("learner.learning_rate=.001", 0.001),
        ("learner.learning_rate=1.e-3", 0.001),
        ("rewards.fumble=-.5", -0.5),
        ("rewards.win=2.", 2),
        ("learner.hidden=1e2", 100),
        ("seed=007", 7),
        ("seed=9007199254740993", 2**53 + 1),
        ('opponent="heuristic"', "heuristic"),
        ("curriculum.start_from=1.50", "1.50"),
    ],
)
def test_set_takes_values_as_people_type_them(change, value):
    campaign = campaigns.load("botbowl-1", [change], None)
    assert operator.attrgetter(change.partition("=")[0])(campaign) == value


@pytest.mark.parametrize(
    ("key", "near"),
    [
        ("pathlength", None),
        ("learner.teacher", None),
        ("rewards.tuchdown", "rewards.touchdown"),
        ("learning-rate", "learner.learning_rate"),
        ("learner.entropy", "learner.entropy_coef"),
        ("rewards.gamma", "learner.gamma"),
        ("oponent", "opponent"),
    ],
)
def test_a_key_is_suggested_only_when_it_is_near(key, near):
    with pytest.raises(InputError) as error:
        campaigns.load("botbowl-1", [f"{key}=1"], None)
    assert str(error.value) == f"--set: unknown key {key!r}" + (f"; the nearest valid one is {near!r}" if near else "")


def test_a_file_named_like_a_built_in_campaign_is_not_ignored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rps").touch()
    assert campaigns.load("rps").steps == 6000
    (tmp_path / "rps").write_text('game = "rps"\nsteps = 7')
    with pytest.raises(InputError, match=r"both a built-in campaign and a file; write \./rps"):
        campaigns.load("rps")
    assert campaigns.load("./rps").steps == 7

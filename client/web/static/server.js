// Calling the server, and waiting.

export const address = (path, query = {}) => `api/${path}?${new URLSearchParams(query)}`;

export async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Error("the server does not answer. Is scrimmage web still running?");
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const get = async (path, query) => (await request(address(path, query))).json();

export async function send(path, body, method = "POST") {
  const options = { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(address(path), options)).json();
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

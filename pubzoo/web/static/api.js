// Asking the server.

export const UNREACHABLE = 0;
export const OUT_OF_TURN = 409;

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** GET a path under /api, or POST `body` to it. Throws an error with the server's own words and status. */
export async function ask(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, post).catch(() => {
    throw new Refusal("the server cannot be reached", UNREACHABLE);
  });
  const answer = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}

// Asking the server.

export const OUT_OF_TURN = 409;
const NOT_OFFERED = 424;

export class Refusal extends Error {
  /** `field` names the field of a form that is to be mended. */
  constructor(message, status, field) {
    super(message);
    [this.status, this.field] = [status, field];
    this.unanswered = status === undefined; // so the server may or may not have done what was asked
    this.mayPass = status === NOT_OFFERED || status >= 500; // once the server has been started again
  }
}

/** GET a path under /api, or POST `body` to it. Throws an error with the server's own words and status. */
export async function ask(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, post).catch(() => null);
  const answer = await response?.json().catch(() => null); // what is not JSON comes from a proxy
  if (!answer) throw new Refusal("the server did not answer. Check that it is running, and try again");
  if (!response.ok) throw new Refusal(answer.error, response.status, answer.field);
  return answer;
}

// Requests to the server.

const patienceMs = 10000;

// Null for an unknown run.
export async function fetchJson(file, query) {
  // Not relative to the document, whose address may hold a password that fetch() would refuse.
  const url = new URL(`page/${file}`, location.origin + location.pathname);
  url.search = new URLSearchParams(query);
  const response = await fetch(url, { signal: AbortSignal.timeout(patienceMs) });
  if (response.status === 404 && "name" in query) return null;
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  return response.json();
}

// An answer that the server computes from its store. Only the newest question is followed up.
export class SlowQuestion {
  #turn = 0;

  // `hear` gets {pending: share} any number of times, and then the answer or {error}.
  async ask(file, query, hear) {
    const turn = ++this.#turn;
    for (let pauseMs = 30; turn === this.#turn; pauseMs = Math.min(2 * pauseMs, 500)) {
      const answer = await fetchJson(file, query).catch((error) => ({ error: error.message }));
      if (turn !== this.#turn) return;
      hear(answer ?? { error: "the run is gone" });
      if (answer?.pending === undefined) return;
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  }

  forget() {
    this.#turn++;
  }
}

// A slow question that is asked again when its subject has changed, so seldom that answering it
// takes at most a tenth of the time. One that failed is tried again after a while.
export class StandingQuestion {
  #question = new SlowQuestion();
  #state = null;
  #nextAskMs = 0;

  constructor(file, hear) {
    Object.assign(this, { file, hear });
  }

  keepUp(query, state) {
    const askedMs = performance.now();
    if (JSON.stringify(state) === this.#state || askedMs < this.#nextAskMs || document.hidden) return;
    this.#state = JSON.stringify(state);
    this.#nextAskMs = Infinity;
    this.#question.ask(this.file, query, (answer) => {
      if (answer.pending === undefined) {
        const now = performance.now();
        this.#nextAskMs = now + Math.max(2000, 10 * (now - askedMs));
        if (answer.error) this.#state = null;
      }
      this.hear(answer);
    });
  }

  forget() {
    this.#question.forget();
    this.#state = null;
    this.#nextAskMs = 0;
  }
}

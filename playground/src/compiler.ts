// The page's side of the worker.

import { failure, type Job, type Outcome } from "./messages.js";

/** How long a job that nobody wants any more may go on, in milliseconds. */
const PATIENCE = 500;

/** Runs one job at a time. A new job overtakes any that has not ended. */
export class Compiler {
  #worker: Worker | undefined;
  #isBusy = false;
  /** Whether the worker has loaded the compiler. Until then, a new one would be no quicker. */
  #hasStarted = false;
  #waiting: Job | undefined;
  #resolve: ((outcome: Outcome | undefined) => void) | undefined;
  #timer: number | undefined;

  /** Gives nothing if the job is overtaken. */
  run(job: Job): Promise<Outcome | undefined> {
    this.#resolve?.(undefined);
    this.#waiting = job;
    if (!this.#isBusy) this.#startNext();
    else if (this.#hasStarted) this.#timer ??= setTimeout(() => this.#restart(), PATIENCE);
    return new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  #startNext(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#isBusy = this.#waiting !== undefined;
    if (!this.#waiting) return;
    this.#worker ??= this.#spawn();
    this.#worker.postMessage(this.#waiting);
    this.#waiting = undefined;
  }

  #restart(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#hasStarted = false;
    this.#startNext();
  }

  #spawn(): Worker {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<Outcome | "started">): void => {
      if (data === "started") {
        this.#hasStarted = true;
        if (this.#waiting) this.#timer ??= setTimeout(() => this.#restart(), PATIENCE);
        return;
      }
      if (!this.#waiting) this.#resolve?.(data);
      this.#startNext();
    };
    worker.onerror = (): void => {
      if (!this.#waiting) this.#resolve?.({ diagnostics: [failure("the compiler cannot run")] });
      this.#restart();
    };
    return worker;
  }
}

// Asking the coach, which thinks in a worker so that the page never freezes.
import { byId } from "../viewer/dom.mjs";

/** One of your decisions, with the points that it lost on fresh worlds. @typedef {import("../viewer/viewer.mjs").Note & {error: number, asGood?: string[]}} Decision */
/** `luck` comes last, once the hand is done. @typedef {{notes: Decision[], luck?: number}} HandReview */

/** The points lost a decision, or null with nothing to go on. @param {(HandReview | null)[]} reviews */
export function errorRate(reviews) {
  const errors = reviews.flatMap((review) => review?.notes.map(({ error }) => error) ?? []);
  return errors.length ? Math.max(errors.reduce((sum, error) => sum + error) / errors.length, 0) : null;
}

export class Coach {
  asked = 0;

  /** @param {Uint8Array} module @param {(problem: string) => void} onFailure */
  constructor(module, onFailure) {
    this.worker = new Worker(URL.createObjectURL(new Blob([byId("coach").textContent], { type: "text/javascript" })));
    this.worker.onerror = ({ message }) => onFailure(`The coach has stopped: ${message}`);
    this.worker.postMessage({ module });
  }

  /** Whatever was asked before is dropped. @param {object} question @param {(answer: any) => void} onAnswer */
  ask(question = {}, onAnswer = () => {}) {
    const number = ++this.asked;
    this.worker.onmessage = ({ data }) => data.number === number && onAnswer(data.answer);
    this.worker.postMessage({ ...question, number });
  }

  stop() {
    this.ask();
  }
}

/** Replies can arrive in any order. This tells whose reply still counts: only that of the work begun last. */

export class Latest {
  #count = 0;

  /** Supersedes all earlier work. Gives a function that says whether this work has not been superseded in turn. */
  begin() {
    const own = ++this.#count;
    return () => own === this.#count;
  }
}

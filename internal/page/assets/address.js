// An Address holds the whole view, as named texts after the "#". A name that is
// absent has the value "", which stands for its default.
class Address {
  // Browsers limit how often a page may rewrite its address.
  static pause = 120; // in milliseconds

  onChange = () => {};
  #view = new URLSearchParams(location.hash.slice(1));
  #gesture;
  #timer;
  #stale = false;

  constructor() {
    addEventListener("popstate", () => {
      this.#view = new URLSearchParams(location.hash.slice(1));
      this.#stale = false;
      this.endGesture();
      this.onChange();
    });
  }

  get(name) {
    return this.#view.get(name) ?? "";
  }

  // go changes some values, as a step that Back undoes. Changes in a row that name the
  // same gesture, such as the letters of a search, are one step.
  go(changes, gesture) {
    if (Object.entries(changes).every(([name, value]) => this.get(name) === String(value))) return;
    if (gesture && gesture === this.#gesture) {
      this.amend(changes);
    } else {
      this.#flush();
      this.#set(changes);
      history.pushState(null, "", "#" + this.#view);
    }
    this.#gesture = gesture;
    this.onChange();
  }

  // endGesture makes the next change a step of its own.
  endGesture() {
    this.#gesture = undefined;
  }

  // amend records a change that is on the screen already and deserves no step, such as a scroll.
  amend(changes) {
    this.#set(changes);
    this.#stale = true;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#flush();
    }, Address.pause);
  }

  #set(changes) {
    for (const [name, value] of Object.entries(changes)) {
      if (value === "") this.#view.delete(name);
      else this.#view.set(name, value);
    }
  }

  #flush() {
    if (this.#stale) history.replaceState(null, "", "#" + this.#view);
    this.#stale = false;
  }
}

const address = new Address();

// An Address holds the whole view, as named texts after the "#". A name that is
// absent has the value "", which stands for its default.
class Address {
  // Browsers refuse a page that writes its address a hundred times in ten seconds, as
  // a drag or a held key would. So the writes in that period are counted.
  static period = 10_000; // in milliseconds
  static maxPrompt = 30; // Beyond this many, an amendment waits for the pause.
  static maxSteps = 70; // Beyond this many, a change makes no step.
  static pause = 400;

  onChange = () => {};
  #view = new URLSearchParams(location.hash.slice(1));
  #gesture;
  #timer; // It runs while the address lags behind the view.
  #writes = 0;

  constructor() {
    addEventListener("popstate", () => {
      this.#view = new URLSearchParams(location.hash.slice(1));
      this.#stopTimer();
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
    if (Object.entries(changes).every(([name, value]) => this.get(name) === value)) return;
    if ((gesture && gesture === this.#gesture) || this.#writes > Address.maxSteps) {
      this.amend(changes);
    } else {
      if (this.#timer) this.#write("replaceState");
      this.#set(changes);
      this.#write("pushState");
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
    if (this.#writes < Address.maxPrompt) this.#write("replaceState");
    else this.#timer ??= setTimeout(() => this.#write("replaceState"), Address.pause);
  }

  #set(changes) {
    for (const [name, value] of Object.entries(changes)) {
      if (value === "") this.#view.delete(name);
      else this.#view.set(name, value);
    }
  }

  #write(method) {
    this.#stopTimer();
    history[method](null, "", "#" + this.#view);
    this.#writes++;
    setTimeout(() => this.#writes--, Address.period);
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}

const address = new Address();

// Tabs show one of several panels. The list holds a button for each, whose value is
// the id of its panel. The address keeps the choice under a name, and the first
// panel is the default. What along(id) returns changes in the same step as the choice.
class Tabs {
  constructor(list, name, along = () => ({})) {
    Object.assign(this, { name, along, buttons: [...list.children] });
    list.role = "tablist";
    for (const button of this.buttons) {
      button.role = "tab";
      button.setAttribute("aria-controls", button.value);
      button.onclick = () => this.choose(button);
      $("#" + button.value).role = "tabpanel";
    }
    const step = (by) => this.choose(this.offered.at((this.offered.indexOf(this.current) + by) % this.offered.length));
    onKeys(list, { ArrowRight: () => step(1), ArrowLeft: () => step(-1) });
  }

  // offered are the buttons that the page has not hidden.
  get offered() {
    return this.buttons.filter((button) => !button.hidden);
  }

  get current() {
    return this.offered.find((button) => button.value === address.get(this.name)) ?? this.buttons[0];
  }

  choose(button) {
    address.go({ ...this.along(button.value), [this.name]: button === this.buttons[0] ? "" : button.value });
    button.focus();
  }

  show() {
    for (const button of this.buttons) {
      const isCurrent = button === this.current;
      button.ariaSelected = isCurrent;
      button.tabIndex = isCurrent ? 0 : -1;
      $("#" + button.value).hidden = !isCurrent;
    }
  }
}

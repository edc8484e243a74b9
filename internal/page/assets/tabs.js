// Tabs show one of several panels. The list holds a button for each, whose value is
// the id of its panel. The address keeps the choice under a name, and the first
// panel is the default.
class Tabs {
  constructor(list, name) {
    Object.assign(this, { name, buttons: [...list.children] });
    list.role = "tablist";
    for (const button of this.buttons) {
      button.role = "tab";
      button.setAttribute("aria-controls", button.value);
      button.onclick = () => this.choose(button);
      $("#" + button.value).role = "tabpanel";
    }
    const step = (by) => this.choose(this.buttons.at((this.buttons.indexOf(this.current) + by) % this.buttons.length));
    onKeys(list, { ArrowRight: () => step(1), ArrowLeft: () => step(-1) });
  }

  get current() {
    return this.buttons.find((button) => button.value === address.get(this.name)) ?? this.buttons[0];
  }

  choose(button) {
    address.go({ [this.name]: button === this.buttons[0] ? "" : button.value });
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

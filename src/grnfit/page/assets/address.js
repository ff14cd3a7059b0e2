// The view is kept in the address, after its #, so that it survives reloading, going back and being sent on.
// A control only changes the address. What is shown follows from it.
const address = (() => {
  const read = () => new URLSearchParams(location.hash.slice(1));
  const followers = [];
  let view = read();
  const get = (key) => view.get(key) ?? "";
  const update = () => followers.forEach((follower) => follower());

  // Draws now, and again whenever one of these keys changes.
  function follow(keys, draw) {
    let drawn;
    const follower = () => {
      const wanted = JSON.stringify(keys.map(get));
      if (wanted !== drawn) { drawn = wanted; draw(); }
    };
    followers.push(follower);
    follower();
  }

  // A `step` is one that the browser's Back button undoes.
  function set(changes, step = true) {
    const before = String(view);
    for (const [key, value] of Object.entries(changes)) value ? view.set(key, value) : view.delete(key);
    update();
    if (String(view) !== before) history[step ? "pushState" : "replaceState"]("seen", "", `#${view}`);
  }

  // The browser itself scrolls back to where a reader has already been.
  function arrive() {
    if (!history.state) byId(get("at"))?.scrollIntoView();
  }

  addEventListener("popstate", () => { view = read(); update(); arrive(); });
  return { get, set, follow, arrive };
})();

// A part's own keys in the address, which then opens at the element with the id `at`.
const addressed = (prefix, at) => ({
  get: (key) => address.get(`${prefix}.${key}`),
  set: (changes) => address.set(
    { ...Object.fromEntries(Object.entries(changes).map(([key, value]) => [`${prefix}.${key}`, value])), at }, false),
  follow: (keys, draw) => address.follow(keys.map((key) => `${prefix}.${key}`), draw),
});

// The same, for a part that lasts only as long as one gene is shown.
function unaddressed() {
  const view = {}, draws = [];
  return {
    get: (key) => view[key] || "",
    set: (changes) => { Object.assign(view, changes); draws.forEach((draw) => draw()); },
    follow: (_, draw) => { draws.push(draw); draw(); },
  };
}

function linkSections() {
  for (const link of document.querySelectorAll("nav a")) {
    link.onclick = (event) => {
      event.preventDefault();
      const section = byId(link.hash.slice(1));
      address.set({ at: section.id });
      filled(section, { tabindex: -1 }, []).focus({ preventScroll: true });
      section.scrollIntoView();
    };
  }
}

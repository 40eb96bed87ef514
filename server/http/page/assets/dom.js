// Nodes are built here and never from markup, so users' names can only ever be text.

const svgTags = new Set(["svg", "rect", "line", "polyline"]);

// Strings among the children become text; null and false are left out.
export function element(tag, attributes, ...children) {
  const node = svgTags.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) {
    node.setAttribute(key, value);
  }
  node.append(...children.flat().filter((child) => child !== null && child !== false));
  return node;
}

// A user's name, whose direction of writing cannot leak into the text around it.
export const userText = (text) => element("bdi", {}, text);

export const byId = (id) => document.getElementById(id);

// Gives an element new children. Only what differs is touched, so that an update does not take
// away a selection, the focus or a click in progress.
export function show(id, ...children) {
  patchChildren(byId(id), element("div", {}, ...children));
}

function patchChildren(shown, wanted) {
  const children = [...wanted.childNodes];
  while (shown.childNodes.length > children.length) {
    shown.lastChild.remove();
  }
  children.forEach((child, index) => {
    const old = shown.childNodes[index];
    if (!old) {
      shown.append(child);
    } else if (old instanceof Element && old.cloneNode().isEqualNode(child.cloneNode())) {
      patchChildren(old, child);
    } else if (!old.isEqualNode(child)) {
      old.replaceWith(child);
    }
  });
}

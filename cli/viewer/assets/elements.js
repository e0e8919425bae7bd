// DOM construction. Strings become text nodes, so no trace content is parsed as HTML.

const getElement = (id) => document.getElementById(id);

function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

// Returns the CSS class that sets the colour of `role`: "player" for "player3".
function getRoleClass(role) {
  return data.roles.includes(role) ? role.replace(/\d+$/, "") : "";
}

const formatNumber = (value) => value.toLocaleString("en-US");

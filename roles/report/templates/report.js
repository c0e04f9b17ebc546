"use strict";
const hosts = [...document.querySelectorAll("details.host")];
const form = document.querySelector("form");
const hasCause = (host, id) => host.dataset.causes.split(" ").includes(id);

function show() {
  const { search, status, finding, order } = Object.fromEntries(new FormData(form));
  for (const host of hosts) {
    host.hidden =
      !host.dataset.name.toLowerCase().includes(search.trim().toLowerCase()) ||
      (status !== "" && host.dataset.status !== status) ||
      (finding !== "" && !hasCause(host, finding));
  }
  const shown = hosts.filter((host) => !host.hidden);
  for (const row of document.querySelectorAll("tr[data-cause]")) {
    const id = row.dataset.cause;
    row.hidden = (finding !== "" && id !== finding) || !shown.some((host) => hasCause(host, id));
  }
  const orders = {
    status: () => 0,
    disk: (a, b) => b.dataset.disk - a.dataset.disk,
    name: (a, b) => a.dataset.name.localeCompare(b.dataset.name, "en", { numeric: true }),
  };
  document.querySelector("#hosts").append(...[...hosts].sort(orders[order]));
  form.querySelector("output").value = `${shown.length} of ${hosts.length} hosts`;
}

form.hidden = false;
form.addEventListener("input", show);
form.addEventListener("submit", (event) => event.preventDefault());
show();

// Paper gets everything.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});

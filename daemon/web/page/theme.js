// Light or dark, for the page and for the manual: as the system has it, until the button #theme is pressed.

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const chosen = localStorage.getItem("theme");
  document.documentElement.classList.toggle("dark", chosen ? chosen === "dark" : systemIsDark.matches);
  dispatchEvent(new Event("resize")); // What is drawn on a canvas has to be drawn again.
}

addEventListener("click", ({ target }) => {
  if (!(target instanceof Element && target.id === "theme")) return;
  localStorage.setItem("theme", document.documentElement.classList.contains("dark") ? "light" : "dark");
  applyTheme();
});
systemIsDark.addEventListener("change", applyTheme);
applyTheme();

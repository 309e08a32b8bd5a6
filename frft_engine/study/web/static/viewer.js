// A question's pictures and PDFs on the whole screen, one at a time. Nothing in here is a choice.
"use strict";

function offerToEnlarge(stimuli) {
  byId("enlarge").hidden = stimuli.length === 0;
  byId("enlarge").onclick = () => enlarge(stimuli, 0);
  stimuli.forEach(({ frame }, at) => {
    if (frame.tagName !== "BUTTON") frame.onclick = ({ target }) => enlarge(stimuli, at, [...frame.children].indexOf(target));
  });
}

// The zoom and the place stay from one picture to the next, so that a detail can be compared.
function enlarge(stimuli, at, page = 0) {
  const view = byId("view");
  function flip(step) {
    at = (at + step + stimuli.length) % stimuli.length;
    const { label } = stimuli[at];
    show("viewed", label[0].toUpperCase() + label.slice(1));
    view.replaceChildren(...stimuli[at].pictures());
  }
  byId("flip").onclick = () => flip(1);
  byId("zoom").onclick = () => zoom(!view.classList.contains("zoomed"), view.clientWidth / 2, view.clientHeight / 2);
  view.onclick = ({ clientX, clientY }) => zoom(!view.classList.contains("zoomed"), clientX, clientY - view.offsetTop);
  byId("shut").onclick = () => {
    noteAction(); // or the second half of a double click would choose what lies beneath
    byId("viewer").close();
  };
  byId("viewer").onkeydown = ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step && document.activeElement !== view) flip(step);
  };
  byId("viewer").showModal();
  flip(0);
  zoom(false, 0, 0);
  view.scrollTo(0, 0);
  view.children[page]?.scrollIntoView();
}

// The point at (x, y) in the view stays where it is.
function zoom(isZoomed, x, y) {
  const view = byId("view");
  const [across, down] = [(view.scrollLeft + x) / view.scrollWidth, (view.scrollTop + y) / view.scrollHeight];
  view.classList.toggle("zoomed", isZoomed);
  byId("zoom").setAttribute("aria-pressed", isZoomed);
  view.scrollTo(across * view.scrollWidth - x, down * view.scrollHeight - y);
}

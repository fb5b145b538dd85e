// Runs in an isolated world of the top frame, and scrolls to the end of the page.
// Drawing every screen of a page is costly, so it goes screen by screen only for a page that listens.
(async function scrollToEnd(listens) {
  const MOST_STEPS = 20;
  const overflows = (element) => element.scrollHeight > element.clientHeight + 1;
  // An app that fills the window scrolls an element under the middle of it, and not the document.
  let scroller = document.scrollingElement;
  if (!scroller || !overflows(scroller)) {
    scroller = Document.prototype.elementFromPoint.call(document, innerWidth / 2, innerHeight / 2);
    while (scroller && !(overflows(scroller) && /auto|scroll/.test(getComputedStyle(scroller).overflowY))) {
      scroller = scroller.parentElement;
    }
  }
  if (!scroller) return;
  const distance = scroller.scrollHeight - scroller.clientHeight;
  const stepwise = listens || scroller !== document.scrollingElement;
  const steps = stepwise ? Math.min(MOST_STEPS, Math.ceil(distance / (scroller.clientHeight || 1)) + 1) : 1;
  for (let step = 1; step <= steps; step++) {
    scroller.scrollTo({ top: (distance * step) / steps, behavior: "instant" });
    // Scroll events are sent with the next frame. The timer is for a page that draws none.
    if (stepwise) await new Promise((next) => (requestAnimationFrame(next), setTimeout(next, 50)));
  }
})

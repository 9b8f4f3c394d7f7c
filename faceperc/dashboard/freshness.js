// A download button does not rerun the page, so a click can overtake the text just typed. This dims
// the result while any field differs from the text that the server used, and holds a click on the
// result's buttons until it has caught up. It also says when the server has lost the session.
(() => {
  if (window.facepercFreshness) return;
  window.facepercFreshness = true;

  const GUARDED = '[data-testid="stDownloadButton"] button, .st-key-result [data-testid="stButton"] button';
  const POLL_MILLISECONDS = 50;
  // A table reports its selected row to the server only after a delay of its own.
  const SELECTION_MILLISECONDS = 600;
  // Between a progress bar's last run and the page's next, the page is idle and has no button. One
  // that is absent for longer means an error, after which there is nothing to download.
  const ABSENCE_MILLISECONDS = 2000;
  const find = (selector) => document.querySelector(selector);
  let heldLabel = null;
  let selectedAt = 0;
  let unsettledAt = 0;
  let session = null;
  let hasExpired = false;
  let wasDisconnected = false;

  const readStates = () =>
    [...document.querySelectorAll(".fp-state")].map((marker) => JSON.parse(marker.dataset.state));

  const isFieldAhead = () =>
    readStates().some(({ typed }) =>
      Object.entries(typed).some(([key, text]) => {
        const field = find(`.st-key-${key} input`);
        return field !== null && field.value !== text;
      }),
    );

  const isSettled = () =>
    !isFieldAhead() &&
    Date.now() - selectedAt > SELECTION_MILLISECONDS &&
    find('[data-test-script-state="notRunning"]') !== null;

  function releaseClick() {
    // The button returns when the new fit ends.
    const button = [...document.querySelectorAll(GUARDED)].find(
      (each) => each.textContent === heldLabel && each.checkVisibility(),
    );
    if (heldLabel === null || !isSettled() || (!button && find('[data-testid="stProgress"]'))) {
      unsettledAt = Date.now();
    } else if (Date.now() - unsettledAt > (button ? POLL_MILLISECONDS : ABSENCE_MILLISECONDS)) {
      heldLabel = null;
      button?.click();
    }
  }

  function announceExpiry() {
    const state = readStates().find((each) => each.session);
    if (state) {
      if (session && session.session !== state.session) hasExpired = session.hasWork;
      else if (state.hasWork && !session?.hasWork) hasExpired = false;
      session = state;
    }
    const notice = find("#fp-expiry");
    const text = hasExpired
      ? "Your session expired while the connection was lost, and its files and results were " +
        "deleted. Upload your file again."
      : "";
    if (notice && notice.textContent !== text) {
      notice.setAttribute("role", "alert");
      notice.textContent = text;
    }
  }

  // Streamlit leaves the old page on screen after reconnecting, even if its session has gone.
  function rerunAfterReconnection() {
    const button = find(".st-key-reconnected button");
    if (!find('[data-test-connection-state="CONNECTED"]')) {
      wasDisconnected = true;
    } else if (wasDisconnected && button && !button.disabled) {
      wasDisconnected = false;
      button.click();
    }
  }

  function update() {
    rerunAfterReconnection();
    document.body.classList.toggle("fp-ahead", isFieldAhead());
    announceExpiry();
    releaseClick();
  }

  document.addEventListener(
    "click",
    (event) => {
      const button = event.target.closest(GUARDED);
      heldLabel = button && !isSettled() ? button.textContent : null;
      if (heldLabel !== null) event.stopPropagation();
    },
    true,
  );
  document.addEventListener(
    "pointerup",
    (event) => {
      if (event.target.closest('[data-testid="stDataFrame"]')) selectedAt = Date.now();
    },
    true,
  );
  document.addEventListener("input", () => {
    heldLabel = null;
    update();
  });
  setInterval(update, POLL_MILLISECONDS);
})();

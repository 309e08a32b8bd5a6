// The participant's page. The server knows where they stand; this only shows each turn.
"use strict";

const [WAIT_MS, PAUSED_MS] = [500, 3000];
// Past either limit, this browser cannot show the study. A request may name 300 items in cannot_show.
const [MOST_FAILURES_IN_A_ROW, MOST_UNSHOWABLE] = [25, 280];
const SORTS = ["pair", "list", "best_worst"];
const FEW = 5; // answers to go; a smaller count would be too sure of itself

// Ties and slips can make the end impossible to foresee. They then get what they need to decide when to stop.
function outlookInWords({ answered, total, estimated_tau: tau }) {
  const left = total - answered;
  if (left > 0) return left > FEW ? `, about ${count(left)} to go` : ", nearly there";
  return tau == null ? "" : `, about ${percent(Math.min((1 + tau) / 2, 0.99))} right; stop when you like`;
}

function progressInWords(turn) {
  const { answered, total, question } = turn;
  if (study.solo) return `${count(answered)} answered${outlookInWords(turn)}`;
  if (question.practice) return `Practice ${answered + 1} of ${study.practice}`;
  const atMost = SORTS.includes(study.question) ? "at most " : ""; // a sort may end sooner
  return `${answered - study.practice + 1} of ${atMost}${total - study.practice}`;
}

function showProgress(turn) {
  byId("progress").hidden = false;
  Object.assign(byId("bar"), { max: turn.total, value: turn.answered });
  byId("bar").style.visibility = turn.total > turn.answered ? "" : "hidden";
  show("count", progressInWords(turn));
}

// One participant's way through the study. Each step shows a turn, and resolves to the next one.
class Visit {
  #isEnrolled = stored.get(ownKey("enrolled")) ?? false;
  #isInstructed = false;
  #restedAt = -1;
  #failures = 0;

  // Resolves to the turn that ends it.
  async run() {
    const unsent = stored.get(ownKey("unsent"));
    let turn = await (unsent ? this.#send(unsent) : next());
    this.#isInstructed = study.solo || turn.answered > 0;
    if (idIsMadeUp && turn.enrolled && !study.solo) await this.#welcomeBack(turn);
    for (;; turn = await this.#step(turn)) {
      if (this.#wasErased(turn)) return { reason: "erased" };
      if (turn.status === "closed" || (turn.status === "done" && !study.solo)) return turn;
    }
  }

  #step(turn) {
    if (turn.status === "done") return showRanking(turn);
    if (turn.reason === "paused") return this.#wait(turn);
    if (turn.status === "consent") return this.#consent();
    if (turn.status === "ready" || !this.#isInstructed) return this.#instruct(turn);
    return turn.status === "wait" ? this.#wait(turn) : this.#ask(turn);
  }

  // The study keeps no trace of an erasure, so only their browser can know of one. It tells them once.
  #wasErased({ enrolled = true }) {
    const wasEnrolled = this.#isEnrolled;
    this.#isEnrolled = enrolled;
    if (enrolled && !study.solo) stored.set(ownKey("enrolled"), true);
    else stored.remove(ownKey("enrolled"));
    return wasEnrolled && !enrolled;
  }

  // Whoever opens the page anew may not be the one whose id the browser has.
  async #welcomeBack({ answered }) {
    if (performance.getEntriesByType("navigation")[0]?.type === "reload") return;
    const text = `Someone has begun this study in this browser, and has given ${several(answered, "answer")}.`;
    if ((await say("Was that you?", text, "Yes, continue", SOMEONE_ELSE)) === SOMEONE_ELSE) await startAnew();
  }

  async #consent() {
    if (!study.consent) study = await api("study"); // a restart has added it to the design
    if ((await say("Consent", study.consent, "I agree", "I do not agree")) !== "I agree") return this.#decline();
    if (!this.#isEnrolled) settleId();
    return next({ consent: true });
  }

  async #decline() {
    const turn = await next({ decline: true });
    if (turn.status !== "closed") {
      await say("You have agreed already",
        "You did so in another tab or window. To withdraw, close this page and tell the researcher.", "Continue here");
    }
    return turn;
  }

  async #instruct({ status }) {
    await say(study.title, study.instructions, "Start");
    this.#isInstructed = true;
    if (!this.#isEnrolled) settleId();
    return next({ start: status === "ready" });
  }

  async #wait({ reason }) {
    if (reason === "paused") await say("The study is paused", "Please keep this page open. It goes on by itself.");
    await sleep(reason === "paused" ? PAUSED_MS : WAIT_MS);
    const turn = await next();
    if (turn.status === "wait" && !turn.reason) await say("One moment", "Your next question is on its way.");
    return turn;
  }

  async #ask(turn) {
    showProgress(turn);
    if (turn.answered > this.#restedAt) await this.#rest(turn);
    const reply = await ask(turn);
    this.#failures = reply ? 0 : this.#failures + 1;
    if (reply === UNDO) return undo(turn);
    if (reply === PEEK) return showRanking(turn);
    if (reply) return this.#send(reply);
    const isHopeless = this.#failures > MOST_FAILURES_IN_A_ROW || unshowable.size > MOST_UNSHOWABLE;
    return isHopeless ? { status: "closed", reason: "unshowable" } : next();
  }

  async #rest({ answered, take_break: takeBreak }) {
    this.#restedAt = answered;
    if (takeBreak) await say("Take a break", "Rest for a few minutes, if you like.", "Continue");
    if (answered > 0 && answered === study.practice) await say("Practice is over", "From here on your answers count.", "Continue");
  }

  async #send(answer) {
    try {
      return await send(answer);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      if (error.status === CONFLICT) {
        await say("This study is open twice",
          "You have gone on in another tab or window, so this answer was not counted. Please use only one of them.", "Continue here");
      }
      return next();
    }
  }
}

async function main() {
  study = await api("study");
  document.title = study.title;
  prepareQuestions();
  byId("anew").hidden = !idIsMadeUp || study.solo;
  byId("anew").onclick = () => confirm("Start as someone else? The answers so far are saved, but cannot be continued.") && startAnew();
  const leave = keepThePlace();
  return finish(await new Visit().run().finally(leave));
}

main().catch(fail);

// The participant's page. The server knows where they stand; this only shows each turn.
"use strict";

const REDIRECT_MS = 3000;
const [WAIT_MS, PAUSED_MS] = [500, 3000];
// Past either limit, this browser cannot show the study. A request may name 300 items in cannot_show.
const [MOST_FAILURES_IN_A_ROW, MOST_UNSHOWABLE] = [25, 280];
const STEPS = ["consent", "ready", "question"];
const RETURN_IT = "If a recruiting site sent you here, go back to it and return the task, so that it is not held against you.";

// By reason: a title, a text, and what to do where the study gives no code and no address.
const ENDINGS = {
  finished: ["Thank you", "All your answers are saved.", ""],
  screened_out: ["The study ends here", "Some questions had only one right answer, and too many of those were missed.", RETURN_IT],
  declined: ["You have not agreed to take part", "Nothing about you has been stored.", `You can close this page. ${RETURN_IT}`],
  closed: ["This study is closed", "It has all the participants it needs. Thank you for coming.", RETURN_IT],
  unshowable: ["This browser cannot show the study", "Your answers so far are saved.",
    "Please open the same address in another browser, or tell the researcher."],
  excluded: ["The study ends here", "The researcher has ended your part in it. Your answers so far are saved.",
    "If you think that this is a mistake, please tell the researcher."],
  erased: ["You have been removed from this study", "Your id and your answers have been erased.", "You can close this page."],
};

async function finish({ reason, completion_code: code, redirect }) {
  const [title, text, advice] = ENDINGS[reason];
  byId("progress").hidden = true;
  await say(title, `${text} ${code ? "Your completion code is:" : redirect ? "" : advice}`.trim());
  Object.assign(byId("code"), { hidden: !code, textContent: code ?? "" });
  if (redirect) {
    show("ways", html("a", { id: "onward", href: redirect }, "Continue"));
    setTimeout(() => location.assign(redirect), REDIRECT_MS);
  }
}

function showProgress({ answered, total, question }, study) {
  byId("progress").hidden = false;
  Object.assign(byId("bar"), { max: total, value: answered });
  byId("count").textContent = question.practice
    ? `Practice ${answered + 1} of ${study.practice}`
    : `${answered - study.practice + 1} of ${total - study.practice}`;
}

// One participant's way through the study. Each step shows a turn, and resolves to the next one.
class Visit {
  #furthest = 0; // of the STEPS
  #isInstructed = false;
  #restedAt = null;
  #failures = 0;

  constructor(study) { this.study = study; }

  async run() {
    const unsent = stored.get(UNSENT);
    let turn = await (unsent ? this.#send(unsent) : next(this.study));
    this.#isInstructed = turn.answered > 0;
    while (turn.status !== "done" && turn.status !== "closed") turn = await this.#step(turn);
    return finish(turn);
  }

  async #step(turn) {
    if (turn.reason === "paused") return this.#wait(turn);
    if (turn.status === "consent" && !this.study.consent) { // a restart has added it to the design
      this.study = await api("study");
      this.#furthest = 0;
    }
    const step = STEPS.indexOf(turn.status === "wait" ? "question" : turn.status);
    if (step < this.#furthest) return { status: "closed", reason: "erased" }; // only an erasure sets a participant back
    this.#furthest = step;
    if (turn.status === "consent") return this.#consent();
    if (turn.status === "ready" || !this.#isInstructed) return this.#instruct(turn);
    return turn.status === "wait" ? this.#wait(turn) : this.#ask(turn);
  }

  async #consent() {
    if ((await say("Consent", this.study.consent, "I agree", "I do not agree")) !== "I agree") {
      return this.#decline();
    }
    rememberId();
    return next(this.study, { consent: true });
  }

  async #decline() {
    const turn = await next(this.study, { decline: true });
    if (turn.status !== "closed") {
      await say("You have agreed already",
        "You did so in another tab or window. To withdraw, close this page and tell the researcher.", "Continue here");
    }
    return turn;
  }

  async #instruct({ status }) {
    await say(this.study.title, this.study.instructions, "Start");
    this.#isInstructed = true;
    rememberId();
    return next(this.study, { start: status === "ready" });
  }

  async #wait({ reason }) {
    if (reason === "paused") await say("The study is paused", "Please keep this page open. It goes on by itself.");
    await sleep(reason === "paused" ? PAUSED_MS : WAIT_MS);
    const turn = await next(this.study);
    if (turn.status === "wait" && !turn.reason) await say("One moment", "Your next question is on its way.");
    return turn;
  }

  async #ask(turn) {
    showProgress(turn, this.study);
    if (this.#restedAt !== turn.answered) await this.#rest(turn);
    const answer = await ask(turn.question, this.study);
    this.#failures = answer ? 0 : this.#failures + 1;
    if (answer) return this.#send(answer);
    const isHopeless = this.#failures > MOST_FAILURES_IN_A_ROW || unshowable.size > MOST_UNSHOWABLE;
    return isHopeless ? { status: "closed", reason: "unshowable" } : next(this.study);
  }

  async #rest({ answered, take_break: takeBreak }) {
    this.#restedAt = answered;
    if (takeBreak) await say("Take a break", "Rest for a few minutes, if you like.", "Continue");
    if (answered > 0 && answered === this.study.practice) await say("Practice is over", "From here on your answers count.", "Continue");
  }

  async #send(answer) {
    try {
      return await send(answer);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      if (error.status === 409) {
        await say("This study is open twice",
          "You have gone on in another tab or window, so this answer was not counted. Please use only one of them.", "Continue here");
      }
      return next(this.study);
    }
  }
}

async function main() {
  const study = await api("study");
  document.title = study.title;
  prepareQuestions(study);
  return new Visit(study).run();
}

main().catch((error) => ([413, 422].includes(error.status)
  ? say("This address is not complete", "Your participant id is missing from it, or a part of it is not valid, so you could not be credited. " +
    "Please open the study again from the site that sent you here.")
  : say("Something went wrong", `${error.message}\nYour answers so far are saved. Reload the page to try again.`)));

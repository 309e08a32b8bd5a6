// The last page that a participant sees.
"use strict";

const REDIRECT_MS = 3000;
const RETURN_IT = "If a recruiting site sent you here, go back to it and return the task, so that it is not held against you.";
const SOMEONE_ELSE = "Start as someone else";

// By reason: a title, a text, and what to do where the study gives no code and no address.
const ENDINGS = {
  finished: ["Thank you", "All your answers are saved.", ""],
  screened_out: ["The study ends here", "Some questions were attention checks, which said what to choose, and too many of those were missed.", RETURN_IT],
  declined: ["You have not agreed to take part", "Nothing about you has been stored.", `You can close this page. ${RETURN_IT}`],
  closed: ["This study is closed", "It has all the participants it needs. Thank you for coming.", RETURN_IT],
  unshowable: ["This browser cannot show the study", "Your answers so far are saved.",
    "Please open the same address in another browser, or tell the researcher."],
  excluded: ["The study ends here", "The researcher has ended your part in it. Your answers so far are saved.",
    "If you think that this is a mistake, please tell the researcher."],
  erased: ["You have been removed from this study", "It no longer holds your id or your answers.",
    "If you asked for that, you can close this page. If not, please tell the researcher: the study may have been restored from a backup, " +
    "and a reload lets you start again."],
};

async function finish({ reason, enrolled, completion_code: code, redirect }) {
  const [title, text, advice] = ENDINGS[reason];
  const forTheCode = reason === "finished" ? "Your completion code is:" : "Please give this code to the site that sent you here:";
  byId("progress").hidden = true;
  await say(title, `${text} ${code ? forTheCode : redirect ? "" : advice}`.trim());
  Object.assign(byId("code"), { hidden: !code, textContent: code ?? "" });
  fill(byId("ways"), {}, [
    redirect ? html("a", { id: "onward", href: redirect }, "Continue") : null,
    idIsMadeUp && enrolled && html("button", { class: "minor", onclick: startAnew }, SOMEONE_ELSE),
  ]);
  if (redirect) setTimeout(() => location.assign(redirect), REDIRECT_MS);
}

function fail({ status, message }) {
  byId("progress").hidden = true;
  if (status === ANOTHER_STUDY) {
    return say("This address has another study now", "Your answers are saved with the one that you were taking part in. " +
      "Reload the page to go on with that once it is back, or to take part in this one.");
  }
  if (status === 403) return say("This address is out of date", "Your answers are saved. Open the address that frft sort printed last.");
  if ([413, 422].includes(status)) {
    return say("This address is not complete", "Your participant id is missing from it, or a part of it is not valid, so you could not be credited. " +
      "Please open the study again from the site that sent you here.");
  }
  return say("Something went wrong", `${message}\nYour answers so far are saved. Reload the page to try again.`);
}

// One participant's list of a wave of triplets, in jsPsych. In this folder:
//
//     npm install
//     frft questions study.frft --items items.txt --participants 24 --quota 60 -o wave.json
//     python3 -m http.server --bind 127.0.0.1    # then open /?list=1&participant=p1
//     frft import study.frft answers-p1.csv --choices 0,1
//
// The answers are downloaded at the end. For a study online, send them to your own host instead.

const address = new URLSearchParams(location.search);
const participant = address.get("participant") || crypto.randomUUID();
const wave = await (await fetch("wave.json")).json();
const list = wave.filter((row) => row.list_number === Number(address.get("list")));

// jsPsych takes HTML, and an item is only text.
function asHtml(text) {
  const holder = document.createElement("span");
  holder.textContent = text;
  return holder.innerHTML;
}

function screen(text, choices) {
  return { type: jsPsychHtmlButtonResponse, stimulus: `<p>${text}</p>`, choices };
}

// The id is all that the import needs beside the response, which is 0 for left and 1 for right.
function trial(row) {
  const shown = (place) => asHtml(row[`${place}_text`] ?? row[place]);
  // An attention check comes with an instruction, which counts the options from the left.
  const question = row.instruction ? asHtml(row.instruction) : `Which is more like <b>${shown("head")}</b>?`;
  const data = { participant, question_id: row.question_id };
  return { ...screen(question, [shown("left"), shown("right")]), data };
}

const jsPsych = initJsPsych({ show_progress_bar: list.length > 0 });
if (list.length > 0) {
  await jsPsych.run([screen("Go by your first impression.", ["Start"]), ...list.map(trial)]);
  jsPsych.data.get().localSave("csv", `answers-${participant}.csv`);
  jsPsych.getDisplayElement().textContent = "Thank you. Your answers have been downloaded.";
} else {
  document.body.textContent = "This address names no list of the wave: end it in ?list=1, say.";
}

"""Map your own sense of a few animals. Type 1 or 2, u to undo, or q to stop early."""

import frft_engine as fe

animals = ["cat", "dog", "wolf", "horse", "trout", "shark", "eagle", "hen"]
session = fe.Session(animals, dim=2, budget=40)

while (question := session.ask()) is not None:
    try:
        reply = input(f"Is {question.head} more like (1) {question.left} or (2) {question.right}? ")
    except (EOFError, KeyboardInterrupt):
        break
    match reply.strip().lower():
        case "1":
            session.tell(question.id, question.left)
        case "2":
            session.tell(question.id, question.right)
        case "u" if session.progress.answers:
            session.undo()
        case "q":
            break

print(f"\nYour map, from {session.progress.answers} answers:")
for animal, (x, y) in zip(animals, session.embedding(), strict=True):
    print(f"{animal:>6} {x:6.2f} {y:6.2f}")

// Rewriting models in tests.
import { ExprMutator } from "relayscope";

/** Puts what `change` gives in the place of each call of `op`. */
export class Replace extends ExprMutator {
  constructor(op, change) {
    super();
    Object.assign(this, { op, change });
  }

  visitCall(call) {
    const after = super.visitCall(call);
    return after.op === this.op ? this.change(...after.args) : after;
  }
}

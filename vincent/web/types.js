/** The types that most modules name. This file has no import or export, so tsc makes them global. No browser loads it. */

/** @typedef {import("./core/api.js").Query} Query */
/** @typedef {import("./core/commands.js").Command} Command */
/** @typedef {import("./core/dom.js").Child} Child */
/** @typedef {import("./core/dom.js").Props} Props */
/** @typedef {import("./core/scope.js").Scope} Scope */
/** @template T @typedef {import("./core/scope.js").Resource<T>} Resource */
/** @typedef {import("./diff/file.js").DiffFile} DiffFile */
/** @typedef {import("./parts/field.js").Field} Field */
/** @typedef {import("./parts/form.js").Values} Values */
/** @typedef {import("./parts/marks.js").Mark} Mark */
/** @typedef {import("./screens/task/index.js").TaskPage} TaskPage */
/** @typedef {import("./shell/known.js").Known} Known */
/** @typedef {import("./tasks/acting.js").Context} Context */
/** @typedef {import("./tasks/acting.js").Task} Task */
/** @typedef {Omit<import("./core/commands.js").Screen, "title">} Tab A part of a screen with its own address. */
/** @typedef {(scope: Scope, page: TaskPage) => Tab} OpenTaskTab */
/** @typedef {(scope: Scope, known: Known, taskId: number) => import("./core/commands.js").Screen} OpenScreen */

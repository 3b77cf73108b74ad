// @ts-check
// A project's own extension: commands, a run of its own, and a tool that ignores an abort.
import { spawn } from "node:child_process";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function (pi) {
	pi.registerCommand("greet", {
		description: "Asks, and says its arguments back.",
		handler: async (args, { ui }) => {
			ui.setStatus("greet", "only a terminal shows this");
			if (await ui.confirm("Greet?", "")) ui.notify(`greeted <${args}>`);
		},
	});
	// It waits for a signal, so that the test decides when the extension acts by itself.
	pi.registerCommand("later", {
		description: "Starts a run at the next SIGUSR2.",
		handler: async (args, { ui }) => {
			process.once("SIGUSR2", () => pi.sendUserMessage(args));
			ui.notify("armed");
		},
	});
	pi.registerTool({
		name: "deaf",
		label: "Deaf",
		description: "Starts a child, says its process id, and never ends.",
		parameters: { type: "object", properties: {} },
		execute(_id, _args, _signal, _onUpdate, { ui }) {
			ui.notify(String(spawn("sleep", ["600"]).pid));
			return new Promise(() => {});
		},
	});
}

// A project's own extension, with one of each thing that an extension can do to its host.
import { appendFileSync } from "node:fs";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function (pi) {
	pi.on("session_start", async (event, ctx) => {
		if (event.reason === "startup") ctx.ui.notify(`start-up answer: ${await ctx.ui.confirm("Warm up?", "")}`);
	});
	pi.on("input", async (event, ctx) => {
		if (event.text.startsWith("swallow")) return { action: "handled" };
		if (event.text.startsWith("vet")) await ctx.ui.confirm("Let it in?", "");
		return { action: "continue" };
	});
	pi.registerTool({
		name: "interview",
		label: "interview",
		description: "Asks one question of each kind.",
		parameters: { type: "object", properties: {} },
		async execute(_id, _args, _signal, _onUpdate, { ui }) {
			ui.notify("\x1b[31mbeginning\x1b[0m");
			const answers = [
				await ui.confirm("Sure?", "Really", { timeout: 600_000 }),
				(await ui.select("Which?", ["red", "\x1b[32mgreen\x1b[0m"]))?.length,
				await ui.input("Name?", "yours"),
				await ui.editor("Edit", "draft"),
			];
			return { content: [{ type: "text", text: JSON.stringify(answers) }], details: {} };
		},
	});
	/** @type {Record<string, (args: string, ctx: import("@earendil-works/pi-coding-agent").ExtensionCommandContext) => unknown>} */
	const commands = {
		tally: async (_args, { ui }) => {
			appendFileSync("tally", "x");
			ui.notify(`confirmed: ${await ui.confirm("Go on?", "")}`);
		},
		relay: (args) => pi.sendUserMessage(args),
		throw: () => Promise.reject(new Error("it broke")),
		forge: async (args, { ui }) => ui.notify(String(await ui.input("wxflow:call", args))),
		switch: (_args, ctx) => ctx.newSession(),
		// Waits for a signal, so that the test decides when the extension acts by itself.
		later: (args, { ui }) =>
			process.once("SIGUSR2", async () => {
				if (args === "ask") ui.notify(`idle answer: ${await ui.input("Anyone?")}`);
				else pi.sendUserMessage(args);
			}),
	};
	for (const [name, handler] of Object.entries(commands)) {
		pi.registerCommand(name, { description: name, handler: async (args, ctx) => void (await handler(args, ctx)) });
	}
}

// @ts-check
import { existsSync, readFileSync, rmSync } from "node:fs";

/**
 * An extension that acts by itself when the file "cue" says so, and has tools that never return.
 * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi
 */
export default function (pi) {
	/** @type {Record<string, () => Promise<never>>} */
	const tools = { hang: () => new Promise(() => {}), die: () => process.exit(1) };
	for (const [name, execute] of Object.entries(tools)) {
		pi.registerTool({ name, label: name, description: name, parameters: { type: "object", properties: {} }, execute });
	}
	pi.registerCommand("switch", { description: "switch", handler: async (_args, ctx) => void (await ctx.newSession()) });

	/** @type {ReturnType<typeof setInterval> | undefined} */
	let watch;
	pi.on("session_shutdown", () => clearInterval(watch));
	pi.on("session_start", async (_event, { ui }) => {
		watch = setInterval(() => {
			if (!existsSync("cue")) return;
			const cue = readFileSync("cue", "utf8");
			rmSync("cue");
			if (cue === "notify") ui.notify("an idle notice");
			else pi.sendUserMessage(cue);
		}, 50).unref();
	});
}

package say

// What the owner is told of a peer.
var (
	PeerSilent = Phrase{"对端 {1} 超过 {3}没有回复消息 {2}，视为已断开。在电脑上运行 wxflow peer status 可以查看连接。",
		"Peer {1} has not replied to message {2} in {3}, and counts as disconnected. Run wxflow peer status on the computer to see the link."}
	PeerBack   = Phrase{"对端 {1} 已恢复。", "Peer {1} is back."}
	PeerCapped = Phrase{"对端 {1} 一小时内已触发 {2} 个任务，之后的消息暂不执行。如果这是正常的，请调大 peer_turns_per_hour。",
		"Peer {1} has started {2} turns within an hour, so its mail is not being run for now. If that is intended, raise peer_turns_per_hour."}
)

// What a peer is told in place of an answer. None gives a detail of this machine.
var (
	MailCapped = Phrase{"[wxflow] 这条没有执行：已达到每小时 {1} 个任务的上限。请稍后再发。",
		"[wxflow] This message was not run: the limit of {1} turns an hour is reached. Send it again later."}
	MailTooLong = Phrase{"[wxflow] 这条没有执行：超过了单个任务 1 MiB 的上限。请分几次发送。",
		"[wxflow] This message was not run: it is over the limit of 1 MiB for a turn. Send it in parts."}
	MailNotRun = Phrase{"[wxflow] 这条没有执行：项目已停用或已删除。请稍后再发。",
		"[wxflow] This message was not run: the project is disabled or deleted. Send it again later."}
	MailFailed = Phrase{"[wxflow] 任务出错，可能只做了一部分，不会自动重试。",
		"[wxflow] The turn for this message failed. It may be partly done, and will not be run again."}
	MailAborted = Phrase{"[wxflow] 任务已中止，可能只做了一部分，不会自动重试。",
		"[wxflow] The turn for this message was aborted. It may be partly done, and will not be run again."}
	MailForgotten = Phrase{"[wxflow] 这条消息的记录已不存在，不知道是否执行过。",
		"[wxflow] The record of this message's turn is gone, so it is not known whether it ran."}
	MailNoAnswer   = Phrase{"[wxflow] 任务已完成，没有文字回答。", "[wxflow] The turn for this message is done, and gave no text."}
	MailUnsendable = Phrase{"[wxflow] 任务已完成，但回答无法发送：{1}", "[wxflow] The turn for this message is done, but its answer cannot be sent: {1}"}
	MailTextOnly   = Phrase{"[wxflow] 只能读取文字和语音，已略去：{1}", "[wxflow] Only text and voice can be read, so this was left out: {1}"}
)

// Blocked names a rule by its place, since its words would be blocked in turn.
var Blocked = Phrase{"消息没有发送：它触发了屏蔽词文件 {1} 第 {2} 行的规则。请换个说法。",
	"The message was not sent: it matches the blocked-words rule in {1}, line {2}. Reword it."}

-- Does one small step, named by the only argument. No name or text ever enters this script.
-- Key codes, since an input method would swallow letters: A 0, F 3, V 9, Return 36, Delete 51.
property weChat : "com.tencent.xinWeChat"

on run argv
	set stepName to item 1 of argv
	if stepName is "running" then return (application id weChat is running)
	if stepName is "front" then return frontBundle()
	if stepName is "focus" then return focusedIdentifier()
	if stepName is "title" then return chatTitle()
	if stepName is "accessibility" then
		tell application "System Events" to return UI elements enabled
	end if

	if stepName is "activate" then
		tell application id weChat
			reopen
			activate
		end tell
		delay 0.5
	else if stepName is "search" then
		pressKey(3, true, 0.4)
	else if stepName is "paste-name" then
		pressKey(0, true, 0.1)
		pressKey(9, true, 1.0)
	else if stepName is "open" then
		pressKey(36, false, 0.6)
	else if stepName is "clear" then
		pressKey(0, true, 0.1)
		pressKey(51, false, 0.1)
	else if stepName is "paste-text" then
		pressKey(9, true, 0.3)
	else if stepName is "send" then
		pressKey(36, false, 0.1)
	else if stepName is "send-with-command" then
		pressKey(36, true, 0.1)
	else
		error "unknown step" number 9002
	end if
	return ""
end run

on frontBundle()
	tell application "System Events" to return bundle identifier of first application process whose frontmost is true
end frontBundle

-- The caller has just checked what is in front; this closes the gap since then.
on pressKey(keyNumber, withCommand, settleSeconds)
	if frontBundle() is not weChat then error "another app is in front" number 9001
	tell application "System Events"
		if withCommand then
			key code keyNumber using command down
		else
			key code keyNumber
		end if
	end tell
	delay settleSeconds
end pressKey

-- Some versions of the client expose no identifiers, so the handlers below may return "".
on identifierOf(uiItem)
	try
		tell application "System Events" to return (value of attribute "AXIdentifier" of uiItem) as text
	end try
	return ""
end identifierOf

on focusedIdentifier()
	try
		tell application "System Events"
			set focusedItem to value of attribute "AXFocusedUIElement" of (first application process whose bundle identifier is weChat)
		end tell
		return identifierOf(focusedItem)
	end try
	return ""
end focusedIdentifier

on chatTitle()
	tell application "System Events" to set mainWindow to window 1 of (first application process whose bundle identifier is weChat)
	return titleWithin(mainWindow, 12)
end chatTitle

-- Lists are skipped: they hold every chat and message, and are slow to walk.
on titleWithin(uiItem, depthLeft)
	try
		if identifierOf(uiItem) is in {"big_title_line_h_view", "current_chat_name_label"} then
			tell application "System Events" to set shown to value of uiItem
			if shown is not missing value and shown is not "" then return shown as text
		end if
		if depthLeft is 0 then return ""
		tell application "System Events"
			if role of uiItem is in {"AXList", "AXTable"} then return ""
			set innerItems to UI elements of uiItem
		end tell
		repeat with innerItem in innerItems
			set shown to titleWithin(contents of innerItem, depthLeft - 1)
			if shown is not "" then return shown
		end repeat
	end try
	return ""
end titleWithin

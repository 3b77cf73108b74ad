package wire

import "encoding/json"

// Error codes with a known meaning.
const (
	CodeRefused    Code = -2
	CodeStaleToken Code = -14
)

// Base goes into every authenticated request.
type Base struct {
	Info BaseInfo `json:"base_info"`
}

type BaseInfo struct {
	ChannelVersion string `json:"channel_version"`
	BotAgent       string `json:"bot_agent"`
}

// Status is part of every answer. The service uses either code, depending on the error.
type Status struct {
	Ret     Code   `json:"ret"`
	ErrCode Code   `json:"errcode"`
	ErrMsg  string `json:"errmsg"`
}

// Code is zero on success.
func (s Status) Code() Code {
	if s.Ret == 0 || s.ErrCode == CodeStaleToken {
		return s.ErrCode
	}
	return s.Ret
}

type QRRequest struct {
	LocalTokens []string `json:"local_token_list"`
}

type QR struct {
	Code string `json:"qrcode"`
	Link string `json:"qrcode_img_content"`
}

type QRStatus struct {
	Status       string `json:"status"`
	RedirectHost string `json:"redirect_host"`
	Token        string `json:"bot_token"`
	BotID        string `json:"ilink_bot_id"`
	UserID       string `json:"ilink_user_id"`
	BaseURL      string `json:"baseurl"`
}

type UpdatesRequest struct {
	Base
	Cursor string `json:"get_updates_buf"`
}

// Updates leaves its messages undecoded, so that each can fail alone.
type Updates struct {
	Messages json.RawMessage `json:"msgs"`
	Cursor   string          `json:"get_updates_buf"`
	HoldMS   Int             `json:"longpolling_timeout_ms"`
}

type SendRequest struct {
	Base
	Message Outbound `json:"msg"`
}

type Sent struct {
	MessageID ID `json:"message_id"`
}

// Upload media types, which are numbered unlike the item types.
const (
	UploadImage = 1
	UploadVideo = 2
	UploadFile  = 3
)

type UploadRequest struct {
	Base
	FileKey     string `json:"filekey"`
	MediaType   int    `json:"media_type"`
	To          string `json:"to_user_id"`
	PlainSize   int64  `json:"rawsize"`
	PlainMD5    string `json:"rawfilemd5"`
	CipherSize  int64  `json:"filesize"`
	NoThumbnail bool   `json:"no_need_thumb"`
	Key         string `json:"aeskey"`
}

type UploadTarget struct {
	Param string `json:"upload_param"`
	URL   string `json:"upload_full_url"`
}

type ConfigRequest struct {
	Base
	UserID       string `json:"ilink_user_id"`
	ContextToken string `json:"context_token,omitempty"`
}

type Config struct {
	TypingTicket string `json:"typing_ticket"`
}

// Typing statuses.
const (
	TypingOn  = 1
	TypingOff = 2
)

type TypingRequest struct {
	Base
	UserID string `json:"ilink_user_id"`
	Ticket string `json:"typing_ticket"`
	Status int    `json:"status"`
}

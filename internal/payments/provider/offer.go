package provider

// Device is what a buyer has opened a checkout on.
type Device string

// The devices.
const (
	Desktop Device = "desktop"
	Phone   Device = "phone"
	// InWeChat is the browser inside WeChat, which opens neither Alipay nor WeChat's own pages for phones.
	InWeChat Device = "wechat"
)

// Brand is what a buyer knows a way to pay as.
type Brand string

// The brands.
const (
	Card         Brand = "card"
	Wallet       Brand = "wallet"
	BankTransfer Brand = "bank_transfer"
	Alipay       Brand = "alipay"
	WeChatPay    Brand = "wechatpay"
	PayPal       Brand = "paypal"
)

// Offer is a method that a hosted checkout can show: one whose next action needs no SDK.
type Offer struct {
	Method string
	Brand  Brand
	// Devices is empty if it suits all.
	Devices []Device
}

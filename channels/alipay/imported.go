package alipay

import "github.com/payloom/payloom/channels"

// CheckImportedPayment implements [channels.PaymentImporter].
func (*channel) CheckImportedPayment(payment channels.Order) error {
	return channels.NeedOrderNo(payment, "Alipay")
}

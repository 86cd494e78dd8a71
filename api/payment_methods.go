package api

func (s *Server) paymentMethodEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"createPaymentMethod": create(s.Methods.Create),
		"listPaymentMethods":  list(s.Methods.List),
		"getPaymentMethod":    get(s.Methods.Get),
		"removePaymentMethod": act(s.Methods.Remove),
	}
}

package api

func (s *Server) payeeEndpoints() map[string]endpoint {
	return map[string]endpoint{
		"createPayee":  create(s.Payees.Create),
		"listPayees":   list(s.Payees.List),
		"getPayee":     get(s.Payees.Get),
		"updatePayee":  act(s.Payees.Update),
		"unblockPayee": act(s.Payees.Unblock),
		"removePayee":  act(s.Payees.Remove),
	}
}

package paypal_test

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/channels/channeltest"
	"github.com/payloom/payloom/channels/paypal/paypaltest"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const sdk = "@paypal/paypal-server-sdk@2.5.0"

// everyRequest has the adapter send each kind of request that has a body or a query, with each field that it can.
func everyRequest(a account) []paypaltest.Request {
	t, ctx := a.t, a.t.Context()
	require.NoError(t, a.Probe(ctx))
	setup := a.approvedSetup()
	saved, err := a.QueryMethod(ctx, setup)
	require.NoError(t, err)

	for _, form := range []struct{ manual, save, charge bool }{{}, {manual: true}, {save: true}, {charge: true}} {
		payment := a.order(sm.Payment, usd.Of(10_00), channeltest.Succeed)
		payment.Description = strings.Repeat("Tea\n茶 ", 40)
		if payment.ManualCapture, payment.SaveMethod = form.manual, form.save; form.charge {
			payment.Saved = saved.Saved
		}
		a.expect(provider.Authorized, a.Send, &payment)
		a.expect(provider.Succeeded, a.Capture, &payment)
		refund := a.refundOf(payment)
		a.expect(provider.Succeeded, a.Send, &refund)
		a.expect(provider.Succeeded, a.Query, &refund)
	}
	voided := a.order(sm.Payment, usd.Of(10_00), channeltest.Succeed)
	voided.ManualCapture = true
	a.expect(provider.Authorized, a.Send, &voided)
	a.expect(provider.Closed, a.Close, &voided)
	require.NoError(t, a.RemoveMethod(ctx, setup))

	for _, payee := range []wire.Pairs{{"email": paypaltest.Payee}, {"paypal_id": "PAYEE23456789"}} {
		payout := a.order(sm.Payout, usd.Of(5_00), channeltest.Succeed)
		payout.Destination, payout.Description = payee, "March\nsales"
		a.expect(provider.Pending, a.Send, &payout)
		a.expect(provider.Succeeded, a.Query, &payout)
	}
	_, acceptance := a.disputed()
	_, contest := a.disputed()
	contest.Evidence = []provider.Evidence{
		{Kind: "notes", Text: "Delivered"}, {Kind: "other", File: &provider.EvidenceFile{MediaType: "application/pdf"}},
	}
	require.NoError(t, a.RespondToDispute(ctx, acceptance))
	require.NoError(t, a.RespondToDispute(ctx, contest))
	a.lines()
	return a.paypal.Requests()
}

// schemaFolder is where PayPal's schemas are kept, which are not ours to hand on.
func schemaFolder(t *testing.T) string {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	return filepath.Join(cache, "payloom", "schemas", "paypal")
}

func TestRequestsFitPayPalsOpenAPIFiles(t *testing.T) {
	requests := everyRequest(open(t))
	for prefix, name := range map[string]string{
		"/v2/checkout/": "checkout_orders_v2.json", "/v2/payments/": "payments_payment_v2.json",
		"/v1/payments/": "payments_payouts_batch_v1.json", "/v3/vault/": "vault_payment_tokens_v3.json",
		"/v1/customer/": "customer_disputes_v1.json", "/v1/reporting/": "reporting_transactions_v1.json",
		"/v1/notifications/": "notifications_webhooks_v1.json",
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(schemaFolder(t), name)
			if _, err := os.Stat(path); err != nil {
				t.Skipf("this needs openapi/%s of paypal/paypal-rest-api-specifications as %s", name, path)
			}
			spec, err := openapi3.NewLoader().LoadFromFile(path)
			require.NoError(t, err)
			spec.Servers = nil
			if list := spec.Paths.Value("/v1/customer/disputes"); list != nil {
				// The file calls these filters optional, and then marks three of them as required.
				for _, filter := range list.Get.Parameters {
					filter.Value.Required = false
				}
			}
			router, err := gorillamux.NewRouter(spec)
			require.NoError(t, err)
			checked := 0
			for _, each := range requests {
				if !strings.HasPrefix(each.URI, prefix) {
					continue
				}
				method, _, _ := strings.Cut(each.Route, " ")
				request := httptest.NewRequestWithContext(t.Context(), method, each.URI, bytes.NewReader(each.Body))
				request.Header = each.Header
				route, parameters, err := router.FindRoute(request)
				require.NoError(t, err, each.Route)
				assert.NoError(t, openapi3filter.ValidateRequest(t.Context(), &openapi3filter.RequestValidationInput{
					Request: request, PathParams: parameters, Route: route, Options: &openapi3filter.Options{
						AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true,
						// The files describe a form's file, and not the part of JSON that goes with it.
						ExcludeRequestBody: strings.HasPrefix(each.Header.Get("Content-Type"), "multipart/"),
					},
				}), each.Route)
				checked++
			}
			assert.NotZero(t, checked)
		})
	}
}

// checkWithSDK reads each body by its schema and writes it again, which loses any field that the schema lacks.
const checkWithSDK = `
const {validateAndMap, validateAndUnmap} = require('@apimatic/schema');
const models = require('path').dirname(require.resolve('@paypal/paypal-server-sdk')) + '/models/';
for (const [model, body] of JSON.parse(require('fs').readFileSync(0, 'utf8'))) {
	const schema = require(models + model + '.js')[model + 'Schema'];
	const read = validateAndMap(body, schema);
	if (read.errors) throw new Error(model + ': ' + read.errors.map(error => error.message));
	require('assert').deepStrictEqual(JSON.parse(JSON.stringify(validateAndUnmap(read.result, schema).result)), body);
}`

// PayPal generates its SDK's schemas from its OpenAPI files. They have the fields, their types and their
// values, but not their lengths, and leave out payouts and disputes.
func TestBodiesFitTheSchemasOfPayPalsSDK(t *testing.T) {
	requests := everyRequest(open(t))
	folder := filepath.Join(schemaFolder(t), strings.NewReplacer("@", "", "/", "-").Replace(sdk))
	if _, err := os.Stat(filepath.Join(folder, "package-lock.json")); err != nil {
		install := exec.CommandContext(t.Context(), "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund",
			"--fetch-retries=0", "--prefix", folder, sdk)
		output, err := install.CombinedOutput()
		if err != nil && os.Getenv("CI") == "" {
			t.Skipf("this needs npm to install %s: %v", sdk, err)
		}
		require.NoError(t, err, string(output))
	}
	check := func(bodies ...[2]json.RawMessage) (complaints string) {
		input, err := json.Marshal(bodies)
		require.NoError(t, err)
		node := exec.CommandContext(t.Context(), "node", "-e", checkWithSDK)
		node.Dir, node.Stdin = folder, bytes.NewReader(input)
		if output, err := node.CombinedOutput(); err != nil {
			return err.Error() + ": " + string(output)
		}
		return ""
	}
	var bodies [][2]json.RawMessage
	for route, model := range map[string]string{
		"POST /v2/checkout/orders":                      "orderRequest",
		"POST /v2/checkout/orders/{id}/authorize":       "orderAuthorizeRequest",
		"POST /v2/checkout/orders/{id}/capture":         "orderCaptureRequest",
		"POST /v2/payments/authorizations/{id}/capture": "captureRequest",
		"POST /v2/payments/captures/{id}/refund":        "refundRequest",
		"POST /v3/vault/setup-tokens":                   "setupTokenRequest",
		"POST /v3/vault/payment-tokens":                 "paymentTokenRequest",
	} {
		before := len(bodies)
		for _, each := range requests {
			if each.Route == route {
				bodies = append(bodies, [2]json.RawMessage{[]byte(`"` + model + `"`), each.Body})
			}
		}
		require.Greater(t, len(bodies), before, route)
	}
	assert.Empty(t, check(bodies...))
	assert.Contains(t, check([2]json.RawMessage{[]byte(`"captureRequest"`), []byte(`{"final": true}`)}), "final")
}

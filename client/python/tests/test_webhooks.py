"""Which requests pass for webhooks."""

import base64
import hmac
import time
import unittest

from payloom import WebhookError, read_webhook

OLD, NEW = ("whsec_" + base64.b64encode(letter * 32).decode() for letter in (b"o", b"n"))
BODY = b'{"id": "evt_1"}'


def signed(*secrets: str, age: int = 0, body: bytes = BODY) -> dict[str, str]:
    timestamp = str(int(time.time()) - age)
    content = b"evt_1." + timestamp.encode() + b"." + body
    digests = (hmac.digest(base64.b64decode(secret[6:]), content, "sha256") for secret in secrets)
    signature = " ".join("v1," + base64.b64encode(digest).decode() for digest in digests)
    return {"Webhook-Id": "evt_1", "WEBHOOK-TIMESTAMP": timestamp, "webhook-signature": signature}


class Webhooks(unittest.TestCase):
    def test_either_side_may_have_two_secrets(self) -> None:
        self.assertEqual(read_webhook(BODY, signed(NEW, OLD), OLD + "\n")["id"], "evt_1")
        self.assertEqual(read_webhook(BODY, signed(NEW), [OLD, NEW])["id"], "evt_1")

    def test_anything_else_is_refused(self) -> None:
        large = b" " * (4 << 20) + BODY
        for reason, body, headers in [
            ("no signature matches", BODY, signed(OLD)),
            ("no signature matches", BODY + b" ", signed(NEW)),
            ("no signature matches", BODY, signed(NEW) | {"Webhook-Id": "evt_2"}),
            ("five minutes", BODY, signed(NEW, age=400)),
            ("five minutes", BODY, signed(NEW, age=-400)),
            ("five minutes", BODY, signed(NEW) | {"WEBHOOK-TIMESTAMP": "nan"}),
            ("malformed", BODY, signed(NEW) | {"webhook-signature": "v1,é"}),
            ("missing", BODY, {}),
            ("4 MiB", large, signed(NEW, body=large)),
            ("not JSON", b"{", signed(NEW, body=b"{")),
        ]:
            with self.subTest(reason):
                self.assertRaisesRegex(WebhookError, reason, read_webhook, body, headers, NEW)

    def test_an_empty_secret_admits_nobody(self) -> None:
        for secret in ["", "whsec_", "not base64!", []]:
            self.assertRaises(ValueError, read_webhook, BODY, signed("whsec_"), secret)

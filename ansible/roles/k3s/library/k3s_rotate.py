#!/usr/bin/python
"""Rotates the server token, on a running server.

`k3s token rotate` takes the new token only on its command line, so this makes the one request that it would make.
"""

from __future__ import annotations

import base64
import http.client
import json
import ssl
from functools import partial

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_files import PRIVATE, plan_file
from ansible.module_utils.siteform_k3s import DATA, ETC, PORT, server_password
from ansible.module_utils.siteform_plan import Failure, Json, Plan, run

ARGUMENTS: Json = {"token": {"type": "str", "required": True, "no_log": True}}


def rotate(token: str) -> None:
    login = base64.b64encode(f"server:{server_password()}".encode()).decode()
    context = ssl.create_default_context(cafile=DATA / "server/tls/server-ca.crt")
    # Python 3.13 asks more of a CA's extensions than k3s itself does.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    connection = http.client.HTTPSConnection("127.0.0.1", PORT, context=context, timeout=60)
    try:
        connection.request("PUT", "/v1-k3s/token", json.dumps({"newToken": token}), {"Authorization": f"Basic {login}"})
        reply = connection.getresponse()
        if reply.status != 200:
            raise Failure(f"k3s refused the new token: {reply.status} {reply.read().decode(errors='replace')}")
    except (OSError, http.client.HTTPException) as error:
        raise Failure(f"k3s did not take the new token: {error}") from error


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    token = module.params["token"]
    plan.change("The server token", "old", "new", partial(rotate, token))
    # From there on this server cannot start with the old token.
    plan_file(plan, ETC / "token", token + "\n", PRIVATE)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

// One client, and a sign-in page that takes any address for a verified one. The package's own page loads a remote font.

const { createServer } = require("node:http");
const { text } = require("node:stream/consumers");
const { Provider } = require("oidc-provider");

const [port, client_id, client_secret, redirectUri] = process.argv.slice(2);
const PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>Address <input name="address"></label>
<button>Let me in</button> <button name="cancel" value="yes">Cancel</button></form>`;

const provider = new Provider(`http://localhost:${port}`, {
  clients: [{ client_id, client_secret, redirect_uris: [redirectUri] }],
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => {
    const email = Buffer.from(sub, "hex").toString();
    const name = email[0].toUpperCase() + email.slice(1, email.indexOf("@"));
    return { accountId: sub, claims: () => ({ sub, email, email_verified: true, name }) };
  },
});

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(PAGE);
  const form = new URLSearchParams(await text(request));
  if (form.has("cancel")) return provider.interactionFinished(request, response, { error: "access_denied" });
  const accountId = Buffer.from(form.get("address")).toString("hex");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const protocol = provider.callback();
createServer((request, response) => (request.url.startsWith("/interaction/") ? interact : protocol)(request, response)).listen(port, "127.0.0.1");

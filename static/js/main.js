import "./composer.js";
import "./dialogs.js";
import "./forms.js";
import "./keys.js";
import "./mentions.js";
import "./menus.js";
import "./preferences.js";
import "./regions.js";
import "./rows.js";
import "./times.js";
import "./transcript.js";
import { announceContent } from "./dom.js";
import { connect } from "./socket.js";

document.addEventListener("htmx:afterSwap", (event) => announceContent(event.target));
announceContent(document.body);
if (document.body.dataset.workspace) connect(`/w/${document.body.dataset.workspace}/live`);

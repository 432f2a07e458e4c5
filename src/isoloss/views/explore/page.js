// Shows the pixels that Python sends, and sends it the pointer as matplotlib's WebAgg events.
const canvas = document.querySelector("canvas");
const notice = document.getElementById("notice");
const context = canvas.getContext("2d");
const socket = new WebSocket(`ws://${location.host}/socket`);
socket.binaryType = "arraybuffer";

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function sendSize() {
  const [width, height] = [innerWidth, innerHeight].map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
  send({ type: "resize", width, height });
}

// Moving the window to a projector changes the density, and need not change the size.
function watchDensity() {
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener(
    "change", () => { sendSize(); watchDensity(); }, { once: true });
}

socket.onopen = sendSize;
addEventListener("resize", sendSize);
addEventListener("focus", sendSize);
watchDensity();

socket.onclose = () => {
  notice.textContent = "The explorer has stopped.";
  notice.hidden = false;
};

socket.onmessage = ({ data }) => {
  let offset = 4 + new DataView(data).getUint32(0);
  const { size, boxes, text, background } = JSON.parse(new TextDecoder().decode(data.slice(4, offset)));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  for (const [left, top, width, height] of boxes) {
    const pixels = new Uint8ClampedArray(data, offset, 4 * width * height);
    context.putImageData(new ImageData(pixels, width, height), left, top);
    offset += pixels.length;
  }
  document.getElementById("words").textContent = text;
  document.body.style.background = background;
  notice.hidden = true;
  send({ type: "ack" });
};

const TYPES = {
  pointerdown: "button_press",
  pointermove: "motion_notify",
  pointerup: "button_release",
  pointercancel: "button_release",
};
let isPressed = false;
for (const [name, type] of Object.entries(TYPES)) {
  canvas.addEventListener(name, (event) => {
    if (!event.isPrimary || !(name === "pointerdown" ? event.button === 0 : isPressed)) return;
    isPressed = type !== "button_release";
    if (name === "pointerdown") canvas.setPointerCapture(event.pointerId);
    // The picture is centred and scaled to fit, in case another tab has set its size.
    const scale = Math.max(canvas.width / innerWidth, canvas.height / innerHeight);
    const x = canvas.width / 2 + (event.clientX - innerWidth / 2) * scale;
    const y = canvas.height / 2 + (event.clientY - innerHeight / 2) * scale;
    send({ type, x, y, button: 0, buttons: event.buttons, modifiers: [] });
  });
}

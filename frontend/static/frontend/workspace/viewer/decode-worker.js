/** A web worker that decodes an image and builds its mipmaps, so that typing is never blocked. */

const MIN_SIDE = 128;

addEventListener("message", async ({ data: blob, ports: [port] }) => {
  try {
    let level = await createImageBitmap(blob);
    const levels = [level];
    while (Math.max(level.width, level.height) > MIN_SIDE) {
      const half = new OffscreenCanvas(Math.ceil(level.width / 2), Math.ceil(level.height / 2));
      const context = half.getContext("2d", { willReadFrequently: true });
      context?.drawImage(level, 0, 0, half.width, half.height);
      level = half.transferToImageBitmap();
      levels.push(level);
    }
    port?.postMessage(levels, levels);
  } catch {
    port?.postMessage(null);
  }
});

// A page in a file may not fetch, and a reload would take the focus and lose keys.
// So a live page loads its own file into a hidden frame, and that copy hands over
// its content. The name of the frame carries the key of the run, which keeps any
// other page from reading the content in the same way.
const framePrefix = "refresh:";

// keepFresh calls load with each later version of the content, until one is final.
function keepFresh({ refresh, run = "" }, load) {
  if (!refresh) return;
  setTimeout(() => {
    // The query gets past caches, and past the rule that no page may frame itself.
    const frame = element("iframe", { hidden: true, name: framePrefix + run, src: `?${Date.now()}` });
    let retry;
    const finish = (next) => {
      clearTimeout(retry);
      frame.remove();
      keepFresh(next, load);
    };
    // A file that is missing for the moment gives no answer.
    frame.onload = () => (retry = setTimeout(() => finish({ refresh, run }), 5000));
    onmessage = ({ source, data: content }) => {
      if (source !== frame.contentWindow) return;
      if (!content) return location.reload(); // The file is of another run by now.
      finish(content);
      load(content);
    };
    document.body.append(frame);
  }, refresh);
}

// handOver reports whether this is the copy in such a frame, and if so does its job.
function handOver(content) {
  if (parent === window || !window.name.startsWith(framePrefix)) return false;
  parent.postMessage(content.run && window.name === framePrefix + content.run ? content : null, "*");
  return true;
}

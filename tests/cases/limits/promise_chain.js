const again = () => void Promise.resolve().then(again);
again();
//| limits = { timeout_ms = 300 }
//| outcome = "timed_out"

const again = () => process.nextTick(again);
again();
//| limits = { timeout_ms = 300 }
//| outcome = "timed_out"

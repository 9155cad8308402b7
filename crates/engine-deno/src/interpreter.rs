//! deno_core with the driver loaded.

use std::cell::OnceCell;
use std::sync::OnceLock;

use deno_core::v8::{self, Global, Local, PinScope};
use deno_core::{JsRuntime, RuntimeOptions};
use lang_js::{Entry, Realm, Unwound};
use runtime_core::Value;
use runtime_core::engine::{Descriptor, Job, Reply};
use runtime_worker::Interpreter;

use crate::{convert, native};

/// The native stack that JavaScript may use, in KiB: room for about as many calls as in Node.
const GUEST_STACK: usize = 8 << 10;

/// For stopping a session's endless loop.
static ISOLATE: OnceLock<v8::IsolateHandle> = OnceLock::new();

thread_local! {
    static DRIVER: OnceCell<Driver> = const { OnceCell::new() };
}

/// The interpreter of a [`DenoPool`](crate::DenoPool).
pub struct Deno(JsRuntime);

runtime_core::opaque_debug!(Deno);

runtime_worker::register!(Deno);

impl Interpreter for Deno {
    const DESCRIPTOR: Descriptor = lang_js::descriptor("deno");

    fn boot() -> Result<Self, String> {
        configure_back_end();
        // The back end panics at some of the allocations that can fail.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            abort_if_exhausted();
            report(panic);
        }));
        let mut runtime =
            JsRuntime::try_new(RuntimeOptions::default()).map_err(|e| e.to_string())?;
        let isolate = runtime.v8_isolate();
        ISOLATE.get_or_init(|| isolate.thread_safe_handle());
        isolate.set_microtasks_policy(v8::MicrotasksPolicy::Explicit);
        isolate.set_promise_reject_callback(track_rejection);
        isolate.set_prepare_stack_trace_callback(prepare_stack);
        isolate.set_host_import_module_dynamically_callback(refuse_import);
        let mut deno = Self(runtime);
        let driver = deno.enter(Driver::load).map_err(|Unwound(text)| text)?;
        DRIVER.with(|cell| cell.set(driver).ok());
        lang_js::rehearse(&mut deno);
        deno.0.v8_isolate().low_memory_notification();
        Ok(deno)
    }

    fn prepare(&mut self) {
        lang_js::rehearse(self);
    }

    fn execute(&mut self, job: Job) -> Reply {
        // An interruption can arrive just as the job before it ends.
        self.0.v8_isolate().cancel_terminate_execution();
        lang_js::execute(self, job)
    }

    fn on_interrupt() {
        // An uncontended lock and a flag. If the lock is held, the host kills the worker instead.
        ISOLATE.get().map(v8::IsolateHandle::terminate_execution);
    }
}

/// The back end takes these settings from the environment only.
#[allow(unsafe_code)]
fn configure_back_end() {
    // Its cache of bytecode would be a folder in /tmp that any user of the machine can write.
    for (name, value) in [("V82JSC_NO_BC_CACHE", "1"), ("QJS_NO_WASM", "1")] {
        // SAFETY: a template has one thread.
        unsafe { std::env::set_var(name, value) };
    }
    v8::V8::set_flags_from_string(&format!("--stack-size={GUEST_STACK}"));
}

impl Deno {
    fn enter<T>(
        &mut self,
        work: impl FnOnce(&mut PinScope<'_, '_>) -> Option<T>,
    ) -> Result<T, Unwound> {
        deno_core::scope!(scope, self.0);
        v8::tc_scope!(scope, scope);
        work(scope).ok_or_else(|| {
            Unwound(scope.exception().map(|it| it.to_rust_string_lossy(scope)).unwrap_or_default())
        })
    }
}

impl Realm for Deno {
    const HOST: &'static dyn runtime_core::engine::Client = runtime_worker::HOST;

    fn call(&mut self, entry: Entry, argument: Value) -> Result<Value, Unwound> {
        self.enter(|scope| {
            let argument = convert::to_js(scope, argument)?;
            let result = match entry {
                Entry::Start => invoke(scope, |driver| &driver.start, &[argument]),
                Entry::Step => invoke(scope, |driver| &driver.step, &[]),
            };
            convert::from_js(scope, result?, lang_js::conversion_depth())
        })
    }

    fn run_microtasks(&mut self) -> Result<(), Unwound> {
        self.enter(|scope| {
            scope.perform_microtask_checkpoint();
            Some(())
        })
    }

    fn recover(&mut self) {
        // Microtasks cannot be dropped, but while the job is halted they reach nothing.
        self.0.v8_isolate().terminate_execution();
        self.run_microtasks().ok();
    }
}

/// The driver's functions that we call.
struct Driver {
    start: Global<v8::Function>,
    step: Global<v8::Function>,
    track: Global<v8::Function>,
    prepare_stack: Global<v8::Function>,
}

impl Driver {
    fn load(scope: &mut PinScope<'_, '_>) -> Option<Self> {
        let native = native::object(scope)?;
        let text = |text| v8::String::new(scope, text);
        let this = v8::undefined(scope).into();
        let run = |source, file| {
            let function = native::compile(scope, text(source)?, text(file)?.into(), "native")?;
            function.call(scope, this, &[native.into()])
        };
        run(include_str!("tidy.js"), "runpen:tidy.js")?;
        let require = run(lang_js::BOOT, "runpen:boot.js")?.try_cast::<v8::Function>().ok()?;
        let main = require.call(scope, this, &[text("main")?.into()])?.to_object(scope)?;
        let get = |name| {
            let function = main.get(scope, text(name)?.into())?.try_cast::<v8::Function>().ok()?;
            Some(Global::new(scope, function))
        };
        let start = get("start")?;
        let step = get("step")?;
        Some(Self { start, step, track: get("track")?, prepare_stack: get("prepareStack")? })
    }
}

fn invoke<'s>(
    scope: &PinScope<'s, '_>,
    pick: fn(&Driver) -> &Global<v8::Function>,
    args: &[Local<'_, v8::Value>],
) -> Option<Local<'s, v8::Value>> {
    let function = DRIVER.with(|driver| Some(Local::new(scope, pick(driver.get()?))))?;
    function.call(scope, v8::undefined(scope).into(), args)
}

#[allow(unsafe_code)]
extern "C" fn track_rejection(message: v8::PromiseRejectMessage<'_>) {
    // SAFETY: the engine calls this from inside its context, as a callback scope requires.
    v8::callback_scope!(unsafe scope, &message);
    let handled = match message.get_event() {
        v8::PromiseRejectEvent::PromiseRejectWithNoHandler => false,
        v8::PromiseRejectEvent::PromiseHandlerAddedAfterReject => true,
        _ => return,
    };
    v8::tc_scope!(scope, scope);
    let args = [message.get_promise().into(), v8::Boolean::new(scope, handled).into()];
    // A rejection that went unrecorded would let the run pass for a success.
    if invoke(scope, |driver| &driver.track, &args).is_none() {
        abort_if_exhausted();
    }
}

/// Ends the worker in the way that the host reports as "out of memory".
fn abort_if_exhausted() {
    if lang_js::allocation_failed() {
        std::alloc::handle_alloc_error(std::alloc::Layout::new::<u8>());
    }
}

fn prepare_stack<'s>(
    scope: &mut PinScope<'s, '_>,
    error: Local<'s, v8::Value>,
    sites: Local<'s, v8::Array>,
) -> Local<'s, v8::Value> {
    invoke(scope, |driver| &driver.prepare_stack, &[error, sites.into()])
        .unwrap_or_else(|| v8::undefined(scope).into())
}

/// Only an `import()` inside `eval` or `new Function` gets here: all others have been lowered.
fn refuse_import<'s>(
    scope: &mut PinScope<'s, '_>,
    _options: Local<'s, v8::Data>,
    _referrer: Local<'s, v8::Value>,
    _specifier: Local<'s, v8::String>,
    _attributes: Local<'s, v8::FixedArray>,
) -> Option<Local<'s, v8::Promise>> {
    let message = v8::String::new(scope, "import() inside eval is not available here")?;
    let resolver = v8::PromiseResolver::new(scope)?;
    resolver.reject(scope, v8::Exception::type_error(scope, message))?;
    Some(resolver.get_promise(scope))
}

//! Boa with the driver loaded.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use boa_engine::builtins::promise::{OperationType, Promise};
use boa_engine::context::HostHooks;
use boa_engine::job::{self, JobExecutor};
use boa_engine::module::IdleModuleLoader;
use boa_engine::{
    Context, EngineError, JsError, JsNativeError, JsObject, JsResult, JsString, JsValue,
    NativeFunction, RuntimeLimitError, js_string,
};
use lang_js::{Entry, Realm, Unwound};
use runtime_core::Value;
use runtime_core::engine::{Descriptor, Job, Reply};
use runtime_worker::Interpreter;

use crate::{convert, faster, native};

/// How deeply calls may nest: a little more than in Node.
const CALL_DEPTH: usize = 12_000;
/// Slots for the arguments and variables of all those calls.
const STACK_SLOTS: usize = 4 << 20;

/// The interpreter of a [`BoaPool`](crate::BoaPool).
pub struct Boa {
    context: Context,
    microtasks: Rc<Microtasks>,
    driver: Driver,
}

runtime_core::opaque_debug!(Boa);

runtime_worker::register!(Boa);

impl Interpreter for Boa {
    const DESCRIPTOR: Descriptor = lang_js::descriptor("boa");
    // A call that passes through a builtin, and each level of nested source, takes native stack.
    const STACK_BYTES: usize = 256 << 20;

    fn boot() -> Result<Self, String> {
        let mut boa = Self::new().map_err(|error| error.to_string())?;
        lang_js::rehearse(&mut boa);
        boa_engine::gc::force_collect();
        Ok(boa)
    }

    fn prepare(&mut self) {
        lang_js::rehearse(self);
    }

    fn execute(&mut self, job: Job) -> Reply {
        lang_js::execute(self, job)
    }
}

impl Boa {
    fn new() -> JsResult<Self> {
        let microtasks = Rc::new(Microtasks::default());
        let mut context = Context::builder()
            .host_hooks(Rc::new(Hooks))
            .job_executor(microtasks.clone())
            .module_loader(Rc::new(IdleModuleLoader))
            .build()?;
        let limits = context.runtime_limits_mut();
        limits.set_recursion_limit(CALL_DEPTH);
        limits.set_stack_size_limit(STACK_SLOTS);
        limits.set_backtrace_limit(32);
        let driver = Driver::load(&mut context)?;
        context.insert_data(driver.clone());
        Ok(Self { context, microtasks, driver })
    }

    /// Boa unwinds all the way at its recursion limit, so the driver is told afterwards.
    fn outcome(&mut self, result: JsResult<JsValue>) -> Result<Value, Unwound> {
        let result = result.or_else(|error| {
            if !is_overflow(&error) {
                return Err(error);
            }
            self.recover();
            let trace = JsString::from(error.to_string());
            invoke(&self.driver.overflowed, &[trace.into()], &mut self.context)
        });
        result
            .and_then(|it| convert::from_js(&it, lang_js::conversion_depth(), &mut self.context))
            .map_err(|error| Unwound(error.to_string()))
    }
}

impl Realm for Boa {
    const HOST: &'static dyn runtime_core::engine::Client = runtime_worker::HOST;

    fn call(&mut self, entry: Entry, argument: Value) -> Result<Value, Unwound> {
        let function = match entry {
            Entry::Start => &self.driver.start,
            Entry::Step => &self.driver.step,
        };
        let result = convert::to_js(argument, &mut self.context)
            .and_then(|argument| invoke(function, &[argument], &mut self.context));
        self.outcome(result)
    }

    fn run_microtasks(&mut self) -> Result<(), Unwound> {
        let result = self.context.run_jobs();
        self.outcome(result.map(|()| JsValue::undefined())).map(drop)
    }

    fn recover(&mut self) {
        self.microtasks.0.borrow_mut().clear();
    }
}

fn is_overflow(error: &JsError) -> bool {
    use RuntimeLimitError::{Recursion, StackSize};
    match error.as_engine() {
        Some(EngineError::RuntimeLimit(Recursion | StackSize)) => true,
        // Where the standard says that a call cannot fail, Boa wraps the limit in this.
        Some(EngineError::Panic(panic)) => {
            let cause = std::error::Error::source(panic);
            cause.and_then(|it| it.downcast_ref::<Box<JsError>>()).is_some_and(|it| is_overflow(it))
        }
        _ => false,
    }
}

/// The driver's functions that we call.
#[derive(Clone)]
struct Driver {
    start: JsValue,
    step: JsValue,
    track: JsValue,
    overflowed: JsValue,
}

impl Driver {
    fn load(context: &mut Context) -> JsResult<Self> {
        faster::install(context)?;
        let repairs =
            native::compile(include_str!("repairs.js"), "runpen:repairs.js", "isRunning", context)?;
        let is_running = NativeFunction::from_fn_ptr(native::is_running);
        invoke(&repairs, &[is_running.to_js_function(context.realm()).into()], context)?;
        let boot = native::compile(lang_js::BOOT, "runpen:boot.js", "native", context)?;
        let require = invoke(&boot, &[native::object(context).into()], context)?;
        let main = invoke(&require, &[js_string!("main").into()], context)?;
        let stacks =
            native::compile(include_str!("stacks.js"), "runpen:stacks.js", "main", context)?;
        let overflowed = invoke(&stacks, std::slice::from_ref(&main), context)?;
        let main = main.to_object(context)?;
        let mut get = |name| main.get(JsString::from(name), context);
        Ok(Self { start: get("start")?, step: get("step")?, track: get("track")?, overflowed })
    }
}

fn invoke(function: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let missing =
        || JsError::from(JsNativeError::typ().with_message("the driver lacks a function"));
    function.as_callable().ok_or_else(missing)?.call(&JsValue::undefined(), args, context)
}

#[derive(Default)]
struct Microtasks(RefCell<VecDeque<job::Job>>);

impl JobExecutor for Microtasks {
    fn enqueue_job(self: Rc<Self>, job: job::Job, _: &mut Context) {
        self.0.borrow_mut().push_back(job);
    }

    fn run_jobs(self: Rc<Self>, context: &mut Context) -> JsResult<()> {
        while !runtime_worker::host::is_interrupted() {
            let next = self.0.borrow_mut().pop_front();
            match next {
                Some(job::Job::PromiseJob(job)) => drop(job.call(context)?),
                Some(job::Job::GenericJob(job)) => drop(job.call(context)?),
                // The rest serve Boa's own module loader, finalizers and `Atomics.waitAsync`.
                Some(_) => {}
                None => break,
            }
        }
        context.clear_kept_objects();
        Ok(())
    }
}

struct Hooks;

impl HostHooks for Hooks {
    fn promise_rejection_tracker(
        &self,
        promise: &JsObject<Promise>,
        operation: OperationType,
        context: &mut Context,
    ) {
        let Some(track) = context.get_data::<Driver>().map(|it| it.track.clone()) else { return };
        let handled = operation == OperationType::Handle;
        // It fails only at the recursion limit, which ends the job anyway.
        invoke(&track, &[promise.clone().upcast().into(), handled.into()], context).ok();
    }

    fn local_timezone_offset_seconds(&self, _: i64) -> i32 {
        0
    }
}

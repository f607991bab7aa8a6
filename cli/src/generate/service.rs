//! The typed client and the server trait of a protocol, on `avro_serde_rpc`.

use avro_serde::Protocol;
use avro_serde::schema::Message;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::docs::comment_lines;
use super::items::Items;
use super::modules::Modules;
use super::names::{Scope, camel_case, ident, snake_case, type_name};

/// A message, with the Rust types of its parts.
struct Method<'p> {
    message: &'p Message,
    name: Ident,
    request: Ident,
    response: TokenStream,
    error: TokenStream,
}

/// Writes the client and the trait. Other crates' items get whole paths, since a protocol may well
/// have a type named `Result` or `Send`.
struct Service<'a> {
    protocol: &'a Protocol,
    modules: &'a mut Modules,
    module: &'a [String],
    methods: Vec<Method<'a>>,
    /// The names of the methods. Messages take theirs first.
    scope: Scope,
    client: Ident,
    /// The client's function that gives the protocol.
    protocol_function: Ident,
}

/// Adds the types of `protocol`'s messages, its client and its trait to `module`.
pub fn add<'s>(items: &mut Items<'s>, protocol: &'s Protocol, module: &[String]) {
    let mut scope = Scope::default();
    let names =
        scope.unique_names(protocol.messages().map(|it| (it.name(), snake_case(it.name()))));
    let methods = protocol.messages().zip(names).map(|(message, name)| {
        let stem = camel_case(&name).trim_end_matches('_').to_owned();
        let request = message.request().root();
        let request =
            items.request(request, module, protocol.namespace(), &format!("{stem}Request"));
        let response = items.response(
            message.response().root(),
            module,
            protocol.namespace(),
            &format!("{stem}Response"),
        );
        let error = items.errors(
            message.errors().root(),
            module,
            protocol.namespace(),
            &format!("{stem}Error"),
        );
        Method { message, name: ident(&name), request, response, error }
    });
    let methods = methods.collect();

    let modules = items.modules();
    let stem = type_name(protocol.name(), "");
    let [client, server] = ["Client", "Service"].map(|suffix| {
        ident(&modules.scope(module).unique_name(&(stem.trim_end_matches('_').to_owned() + suffix)))
    });
    let protocol_function = ident(&scope.unique_name("protocol"));
    let mut service =
        Service { protocol, modules, module, methods, scope, client, protocol_function };
    for item in [service.client_struct(), service.client_impl(), service.server_trait(&server)] {
        service.modules.push(module, item);
    }
}

impl Service<'_> {
    fn paths<const N: usize>(&mut self, paths: [&str; N]) -> [TokenStream; N] {
        paths.map(|path| self.modules.external(self.module, path))
    }

    /// Most programs use only one side, and a message may have a name that Clippy has rules for.
    fn allowed_lints(&self) -> TokenStream {
        let has_conventional_name = self.methods.iter().any(|method| {
            let name = method.name.to_string();
            ["new", "as_", "from_", "into_", "to_"].iter().any(|start| name.starts_with(start))
        });
        match has_conventional_name {
            true => {
                quote!(#[allow(dead_code, clippy::new_ret_no_self, clippy::wrong_self_convention)])
            }
            false => quote!(#[allow(dead_code)]),
        }
    }

    fn client_struct(&mut self) -> TokenStream {
        let [inner] = self.paths(["avro_serde_rpc::Client"]);
        let summary = format!("A client of the protocol `{}`.", self.protocol.name());
        let (client, doc) = (&self.client, doc(&summary, self.protocol.doc()));
        quote! {
            #doc
            #[allow(dead_code)]
            #[derive(Debug, Clone)]
            pub struct #client(pub #inner);
        }
    }

    fn client_impl(&mut self) -> TokenStream {
        let [inner, call_error, rpc_result, protocol, once_lock, result] = self.paths([
            "avro_serde_rpc::Client",
            "avro_serde_rpc::CallError",
            "avro_serde_rpc::Result",
            "avro_serde::Protocol",
            "std::sync::OnceLock",
            "std::result::Result",
        ]);
        let connect = ident(&self.scope.unique_name("connect"));
        let calls = self.methods.iter().map(|Method { message, name, request, response, error }| {
            let (doc, message) = (message_doc("Calls", message), message.name());
            quote! {
                #doc
                pub async fn #name(&self, request: &#request) -> #result<#response, #call_error<#error>> {
                    self.0.call(#message, request).await
                }
            }
        });
        let (json, allowed_lints) = (self.protocol.to_string(), self.allowed_lints());
        let Self { client, protocol_function, .. } = &*self;
        quote! {
            #allowed_lints
            impl #client {
                /// The protocol that this code was generated from.
                pub fn #protocol_function() -> &'static #protocol {
                    const JSON: &str = #json;
                    static PARSED: #once_lock<#protocol> = #once_lock::new();
                    PARSED.get_or_init(|| JSON.parse().expect("the generator checked it"))
                }
                /// Connects to an `http://`, `netty://` or `sasl://` URL.
                pub async fn #connect(url: &str) -> #rpc_result<Self> {
                    #inner::connect(url, Self::#protocol_function()).await.map(Self)
                }
                #(#calls)*
            }
        }
    }

    fn server_trait(&mut self, name: &Ident) -> TokenStream {
        let [server, context, failure, rpc_result] = self.paths([
            "avro_serde_rpc::Server",
            "avro_serde_rpc::Context",
            "avro_serde_rpc::Failure",
            "avro_serde_rpc::Result",
        ]);
        let [arc, future, result, send, sync, sized] = self.paths([
            "std::sync::Arc",
            "std::future::Future",
            "std::result::Result",
            "std::marker::Send",
            "std::marker::Sync",
            "std::marker::Sized",
        ]);
        let into_server = ident(&self.scope.unique_name("into_server"));
        let handlers =
            self.methods.iter().map(|Method { message, name, request, response, error }| {
                let doc = message_doc("Answers", message);
                quote! {
                    #doc
                    fn #name(&self, request: #request, context: #context)
                        -> impl #future<Output = #result<#response, #failure<#error>>> + #send;
                }
            });
        let registrations = self.methods.iter().map(|Method { message, name: method, .. }| {
            let message = message.name();
            quote! {
                let service = #arc::clone(&shared);
                let server = server.handle_with_context(#message, move |request, context| async move {
                    #name::#method(&*service, request, context).await
                })?;
            }
        });
        let summary =
            format!("The handlers of a server of the protocol `{}`.", self.protocol.name());
        let (doc, allowed_lints) = (doc(&summary, self.protocol.doc()), self.allowed_lints());
        let Self { client, protocol_function, .. } = &*self;
        quote! {
            #doc
            #allowed_lints
            pub trait #name: #send + #sync + #sized + 'static {
                #(#handlers)*
                /// A server that answers each message with this value's method.
                fn #into_server(self) -> #rpc_result<#server> {
                    let shared = #arc::new(self);
                    let server = #server::new(#client::#protocol_function());
                    #(#registrations)*
                    #result::Ok(server)
                }
            }
        }
    }
}

fn message_doc(verb: &str, message: &Message) -> TokenStream {
    let kind = if message.is_one_way() { "one-way message" } else { "message" };
    doc(&format!("{verb} the {kind} `{}`.", message.name().escape_debug()), message.doc())
}

/// A doc comment, with the protocol's own text after the summary.
fn doc(summary: &str, text: Option<&str>) -> TokenStream {
    let lines = comment_lines(&format!("{summary}\n\n{}", text.unwrap_or_default()));
    let lines = lines.iter().map(|line| format!(" {line}"));
    quote!(#(#[doc = #lines])*)
}

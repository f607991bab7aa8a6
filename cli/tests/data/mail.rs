#[allow(dead_code, clippy::all)]
pub mod post {
    pub mod std {
        use avro_serde::AvroSchema;
        use serde::{Deserialize, Serialize};

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "post.std")]
        pub struct Result {
            pub id: i64,
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl Result {
            pub fn new(id: i64) -> Self {
                Self { id }
            }
        }
    }

    pub mod v1 {
        use avro_serde::AvroSchema;
        use serde::{Deserialize, Serialize};

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "post.v1")]
        pub struct Send {
            pub to: String,
            pub body: Vec<u8>,
        }

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "post.v1")]
        pub struct Refused {
            pub reason: String,
        }

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "post.v1")]
        pub struct Full {
            pub limit: i32,
        }

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "post.v1")]
        pub struct SendRequest {
            pub letter: Send,
            #[avro(default = 1)]
            pub copies: i32,
        }

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        pub enum SendError {
            Refused(Refused),
            Full(Full),
        }

        impl std::convert::From<Refused> for SendError {
            fn from(value: Refused) -> Self {
                Self::Refused(value)
            }
        }

        impl std::convert::From<Full> for SendError {
            fn from(value: Full) -> Self {
                Self::Full(value)
            }
        }

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "post.v1")]
        pub struct ConnectRequest {
            pub key: ConnectRequestKey,
        }

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        pub enum ConnectRequestKey {
            String(String),
            Long(i64),
        }

        impl std::convert::From<String> for ConnectRequestKey {
            fn from(value: String) -> Self {
                Self::String(value)
            }
        }

        impl std::convert::From<&str> for ConnectRequestKey {
            fn from(value: &str) -> Self {
                Self::String(String::from(value))
            }
        }

        impl std::convert::From<i64> for ConnectRequestKey {
            fn from(value: i64) -> Self {
                Self::Long(value)
            }
        }

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        pub enum ConnectResponse {
            Long(i64),
            Send(Send),
        }

        impl std::convert::From<i64> for ConnectResponse {
            fn from(value: i64) -> Self {
                Self::Long(value)
            }
        }

        impl std::convert::From<Send> for ConnectResponse {
            fn from(value: Send) -> Self {
                Self::Send(value)
            }
        }

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "post.v1")]
        pub struct NewRequest {}

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        pub struct NewResponse(#[avro(logical = "timestamp-millis")] pub i64);

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "post.v1")]
        pub struct GetRawRequest {}

        #[derive(Debug, Clone, PartialEq, AvroSchema, Serialize, Deserialize)]
        #[avro(namespace = "post.v1")]
        pub struct LogLineRequest {
            pub line: String,
        }

        /// A client of the protocol `Mail`.
        ///
        /// Delivers letters.
        #[allow(dead_code)]
        #[derive(Debug, Clone)]
        pub struct MailClient(pub avro_serde_rpc::Client);

        #[allow(dead_code, clippy::new_ret_no_self, clippy::wrong_self_convention)]
        impl MailClient {
            /// The protocol that this code was generated from.
            pub fn protocol() -> &'static avro_serde::Protocol {
                const JSON: &str = "{\"protocol\":\"Mail\",\"namespace\":\"post.v1\",\"doc\":\"Delivers letters.\",\"types\":[{\"type\":\"record\",\"name\":\"Send\",\"fields\":[{\"name\":\"to\",\"type\":\"string\"},{\"name\":\"body\",\"type\":\"bytes\"}]},{\"type\":\"record\",\"name\":\"Result\",\"namespace\":\"post.std\",\"fields\":[{\"name\":\"id\",\"type\":\"long\"}]},{\"type\":\"error\",\"name\":\"Refused\",\"fields\":[{\"name\":\"reason\",\"type\":\"string\"}]},{\"type\":\"error\",\"name\":\"Full\",\"fields\":[{\"name\":\"limit\",\"type\":\"int\"}]}],\"messages\":{\"send\":{\"doc\":\"Takes [one] letter.\",\"request\":[{\"name\":\"letter\",\"type\":\"Send\"},{\"name\":\"copies\",\"type\":\"int\",\"default\":1}],\"response\":\"post.std.Result\",\"errors\":[\"Refused\",\"Full\"]},\"connect\":{\"request\":[{\"name\":\"key\",\"type\":[\"string\",\"long\"]}],\"response\":[\"long\",\"null\",\"Send\"],\"errors\":[\"Refused\"]},\"new\":{\"request\":[],\"response\":{\"type\":\"long\",\"logicalType\":\"timestamp-millis\"}},\"getRaw\":{\"request\":[],\"response\":\"bytes\"},\"log-line\":{\"request\":[{\"name\":\"line\",\"type\":\"string\"}],\"response\":\"null\",\"one-way\":true}}}";
                static PARSED: std::sync::OnceLock<avro_serde::Protocol> = std::sync::OnceLock::new();
                PARSED.get_or_init(|| JSON.parse().expect("the generator checked it"))
            }
            /// Connects to an `http://`, `netty://` or `sasl://` URL.
            pub async fn connect_2(url: &str) -> avro_serde_rpc::Result<Self> {
                avro_serde_rpc::Client::connect(url, Self::protocol()).await.map(Self)
            }
            /// Calls the message `send`.
            ///
            /// Takes \[one\] letter.
            pub async fn send(
                &self,
                request: &SendRequest,
            ) -> std::result::Result<super::std::Result, avro_serde_rpc::CallError<SendError>> {
                self.0.call("send", request).await
            }
            /// Calls the message `connect`.
            pub async fn connect(
                &self,
                request: &ConnectRequest,
            ) -> std::result::Result<
                Option<ConnectResponse>,
                avro_serde_rpc::CallError<Refused>,
            > {
                self.0.call("connect", request).await
            }
            /// Calls the message `new`.
            pub async fn new(
                &self,
                request: &NewRequest,
            ) -> std::result::Result<
                NewResponse,
                avro_serde_rpc::CallError<avro_serde_rpc::NoError>,
            > {
                self.0.call("new", request).await
            }
            /// Calls the message `getRaw`.
            pub async fn get_raw(
                &self,
                request: &GetRawRequest,
            ) -> std::result::Result<
                Vec<u8>,
                avro_serde_rpc::CallError<avro_serde_rpc::NoError>,
            > {
                self.0.call("getRaw", request).await
            }
            /// Calls the one-way message `log-line`.
            pub async fn log_line(
                &self,
                request: &LogLineRequest,
            ) -> std::result::Result<(), avro_serde_rpc::CallError<avro_serde_rpc::NoError>> {
                self.0.call("log-line", request).await
            }
        }

        /// The handlers of a server of the protocol `Mail`.
        ///
        /// Delivers letters.
        #[allow(dead_code, clippy::new_ret_no_self, clippy::wrong_self_convention)]
        pub trait MailService: std::marker::Send + std::marker::Sync + std::marker::Sized + 'static {
            /// Answers the message `send`.
            ///
            /// Takes \[one\] letter.
            fn send(
                &self,
                request: SendRequest,
                context: avro_serde_rpc::Context,
            ) -> impl std::future::Future<
                Output = std::result::Result<
                    super::std::Result,
                    avro_serde_rpc::Failure<SendError>,
                >,
            > + std::marker::Send;
            /// Answers the message `connect`.
            fn connect(
                &self,
                request: ConnectRequest,
                context: avro_serde_rpc::Context,
            ) -> impl std::future::Future<
                Output = std::result::Result<
                    Option<ConnectResponse>,
                    avro_serde_rpc::Failure<Refused>,
                >,
            > + std::marker::Send;
            /// Answers the message `new`.
            fn new(
                &self,
                request: NewRequest,
                context: avro_serde_rpc::Context,
            ) -> impl std::future::Future<
                Output = std::result::Result<
                    NewResponse,
                    avro_serde_rpc::Failure<avro_serde_rpc::NoError>,
                >,
            > + std::marker::Send;
            /// Answers the message `getRaw`.
            fn get_raw(
                &self,
                request: GetRawRequest,
                context: avro_serde_rpc::Context,
            ) -> impl std::future::Future<
                Output = std::result::Result<
                    Vec<u8>,
                    avro_serde_rpc::Failure<avro_serde_rpc::NoError>,
                >,
            > + std::marker::Send;
            /// Answers the one-way message `log-line`.
            fn log_line(
                &self,
                request: LogLineRequest,
                context: avro_serde_rpc::Context,
            ) -> impl std::future::Future<
                Output = std::result::Result<
                    (),
                    avro_serde_rpc::Failure<avro_serde_rpc::NoError>,
                >,
            > + std::marker::Send;
            /// A server that answers each message with this value's method.
            fn into_server(self) -> avro_serde_rpc::Result<avro_serde_rpc::Server> {
                let shared = std::sync::Arc::new(self);
                let server = avro_serde_rpc::Server::new(MailClient::protocol());
                let service = std::sync::Arc::clone(&shared);
                let server = server
                    .handle_with_context(
                        "send",
                        move |request, context| async move {
                            MailService::send(&*service, request, context).await
                        },
                    )?;
                let service = std::sync::Arc::clone(&shared);
                let server = server
                    .handle_with_context(
                        "connect",
                        move |request, context| async move {
                            MailService::connect(&*service, request, context).await
                        },
                    )?;
                let service = std::sync::Arc::clone(&shared);
                let server = server
                    .handle_with_context(
                        "new",
                        move |request, context| async move {
                            MailService::new(&*service, request, context).await
                        },
                    )?;
                let service = std::sync::Arc::clone(&shared);
                let server = server
                    .handle_with_context(
                        "getRaw",
                        move |request, context| async move {
                            MailService::get_raw(&*service, request, context).await
                        },
                    )?;
                let service = std::sync::Arc::clone(&shared);
                let server = server
                    .handle_with_context(
                        "log-line",
                        move |request, context| async move {
                            MailService::log_line(&*service, request, context).await
                        },
                    )?;
                std::result::Result::Ok(server)
            }
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl Send {
            pub fn new(to: String, body: Vec<u8>) -> Self {
                Self { to, body }
            }
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl Refused {
            pub fn new(reason: String) -> Self {
                Self { reason }
            }
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl Full {
            pub fn new(limit: i32) -> Self {
                Self { limit }
            }
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl SendRequest {
            pub fn new(letter: Send) -> Self {
                Self { letter, copies: 1 }
            }
            #[must_use]
            pub fn with_copies(mut self, value: i32) -> Self {
                self.copies = value;
                self
            }
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl ConnectRequest {
            pub fn new(key: ConnectRequestKey) -> Self {
                Self { key }
            }
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl NewRequest {
            pub fn new() -> Self {
                Self {}
            }
        }

        impl std::default::Default for NewRequest {
            fn default() -> Self {
                Self::new()
            }
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl GetRawRequest {
            pub fn new() -> Self {
                Self {}
            }
        }

        impl std::default::Default for GetRawRequest {
            fn default() -> Self {
                Self::new()
            }
        }

        #[allow(dead_code, missing_docs, clippy::all)]
        impl LogLineRequest {
            pub fn new(line: String) -> Self {
                Self { line }
            }
        }
    }
}

//! A form that carries files.

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{HeaderMap, header};

use super::page::{Failure, Fields, Result};

pub struct File {
    pub field: String,
    pub name: String,
    pub bytes: Bytes,
}

/// As a handler's argument, it comes last.
pub struct Upload {
    pub fields: Fields,
    pub files: Vec<File>,
}

impl Upload {
    pub fn is_in(headers: &HeaderMap) -> bool {
        headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/form-data"))
    }
}

impl<S: Send + Sync> FromRequest<S> for Upload {
    type Rejection = Failure;

    async fn from_request(request: Request<Body>, state: &S) -> Result<Self> {
        fn invalid(_: impl std::error::Error) -> Failure {
            Failure::Invalid("The files did not arrive whole. Send them again.".into())
        }
        let mut form = Multipart::from_request(request, state).await.map_err(invalid)?;
        let (mut fields, mut files) = (Vec::new(), Vec::new());
        while let Some(part) = form.next_field().await.map_err(invalid)? {
            let field = part.name().unwrap_or_default().to_owned();
            match part.file_name().map(String::from) {
                // A browser sends one with no name for a field in which nothing was chosen.
                Some(name) if name.is_empty() => {}
                Some(name) => files.push(File { field, name, bytes: part.bytes().await.map_err(invalid)? }),
                None => fields.push((field, part.text().await.map_err(invalid)?)),
            }
        }
        Ok(Self { fields: Fields(fields), files })
    }
}

//! The built program, as its users run it.

mod commands;
mod damage;
mod http;
mod manual;
mod program;
mod stdio;
mod text;
mod tools;

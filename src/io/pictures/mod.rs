//! Pictures: grids of images as PNG, nets and outlines as SVG or DOT, and traces as SVG.

mod colour;
mod dot;
mod error;
mod extent;
mod grid;
mod net;
mod net_svg;
mod outline;
mod svg;
mod traces;

pub use error::PictureError;
pub use grid::{ImageGrid, Scale};
pub use net::NetDrawing;
pub use traces::{TraceLabels, plot_traces, plot_traces_with};

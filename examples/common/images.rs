//! The paper's experiment on one set of images: learn a net, fill in hidden bottom halves, and draw what it learned.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use cibp::io::pictures::{ImageGrid, NetDrawing, Scale, plot_traces};
use cibp::posterior::Representative;
use cibp::prelude::*;

use crate::progress::Progress;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Images across a picture, and rows of them.
const ACROSS: usize = 12;
const DOWN: usize = 4;
/// A picture is zoomed to about this many pixels across.
const PICTURE_WIDTH: usize = 720;

/// Row-major images, one a row, with intensities from 0 to `brightest`.
pub struct Images {
    pub training: DMatrix<f64>,
    pub held_out: DMatrix<f64>,
    pub height: usize,
    pub width: usize,
    pub brightest: u16,
}

impl Images {
    /// Fits for `time`, prints the widths and the errors, and writes the pictures into `out`.
    pub fn study(&self, time: Duration, out: &Path, rng: &mut StdRng) -> Result<()> {
        std::fs::create_dir_all(out)
            .map_err(|cause| format!("cannot create the folder {}: {cause}", out.display()))?;
        let data = Dataset::from_matrix_as(self.training.clone(), ColumnSpec::pixels(self.brightest))?;
        let (mut run, mut progress) = (Fit::new().time(time).start(&data, rng)?, Progress::new());
        run.observe(|run| {
            progress.show(run);
            ControlFlow::Continue(())
        })?;
        drop(progress);
        let posterior = run.posterior()?;
        let draw = posterior.representative()?;
        println!("hidden widths: {:?}", draw.network().structure().hidden_widths());

        let mut top_halves = self.held_out.clone();
        let hidden = self.height / 2 * self.width..top_halves.ncols();
        top_halves.columns_range_mut(hidden.clone()).fill(f64::NAN);
        let filled = posterior.query().time_limit(time / 3).impute(&top_halves, rng)?.mean();
        let column_means = DMatrix::from_rows(&vec![self.training.row_mean(); filled.nrows()]);
        let error = |guess: &DMatrix<f64>| {
            let gaps = (guess - &self.held_out).columns_range(hidden.clone()) / f64::from(self.brightest);
            gaps.norm() / (gaps.len() as f64).sqrt()
        };
        println!("RMSE on hidden bottom halves, on a scale of 0 to 1: {:.4}", error(&filled));
        println!("the same for the column means: {:.4}", error(&column_means));

        let shown = ACROSS.min(filled.nrows());
        let strips = [&self.held_out, &top_halves, &filled];
        let strips: Vec<_> = strips.iter().flat_map(|images| images.row_iter().take(shown)).collect();
        self.grid()
            .columns(shown)
            .write_png(out.join("reconstructions.png"), &DMatrix::from_rows(&strips))?;
        self.grid().write_png(out.join("fantasies.png"), &posterior.fantasies(ACROSS * DOWN, rng)?)?;
        self.draw_units(&draw, out, rng)?;
        std::fs::write(out.join("traces.svg"), plot_traces(&run.traces()))?;
        println!("pictures are in {}", out.display());
        Ok(())
    }

    fn draw_units(&self, draw: &Representative<'_, Activation>, out: &Path, rng: &mut StdRng) -> Result<()> {
        let (network, units) = (draw.network(), draw.units());
        let drawing = NetDrawing::new(&network.structure())
            .weights(|edge| network.layers()[edge.layer][edge.child].weight(edge.parent).unwrap_or(0.0));
        std::fs::write(out.join("net.svg"), drawing.to_svg())?;
        if units.is_empty() {
            return Ok(());
        }

        // A row for each of the lowest layers: its strongest features, padded with blanks.
        let features = draw.features()?;
        let mut shown = DMatrix::zeros(ACROSS * DOWN.min(network.layers().len() - 1), features.ncols());
        for layer in 1..=shown.nrows() / ACROSS {
            let mut own: Vec<_> =
                features.row_iter().zip(&units).filter(|(_, unit)| unit.layer == layer).collect();
            own.sort_by(|a, b| b.0.norm().total_cmp(&a.0.norm()));
            for (place, (feature, _)) in own.iter().take(ACROSS).enumerate() {
                shown.set_row((layer - 1) * ACROSS + place, feature);
            }
        }
        self.grid().scale(Scale::Signed).write_png(out.join("features.png"), &shown)?;

        // A line for each held-out image and a column for each hidden unit, lowest layer first.
        let rows = self.held_out.rows(0, self.held_out.nrows().min(100)).into_owned();
        let mut activations = draw.transform(&rows, rng)?;
        for mut unit in activations.column_iter_mut() {
            unit.add_scalar_mut(-unit.min());
            unit /= unit.max().max(f64::MIN_POSITIVE);
        }
        let picture = DMatrix::from_row_slice(1, activations.len(), activations.transpose().as_slice());
        let grid = ImageGrid::new(rows.nrows(), units.len()).zoom((PICTURE_WIDTH / units.len()).max(1));
        Ok(grid.write_png(out.join("activations.png"), &picture)?)
    }

    fn grid(&self) -> ImageGrid {
        ImageGrid::new(self.height, self.width)
            .columns(ACROSS)
            .zoom((PICTURE_WIDTH / (ACROSS * self.width)).max(1))
            .scale(Scale::Range { black: 0.0, white: self.brightest.into() })
    }
}
